"""Random ranges that look like those of real play, and thin samples that stand for a range."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.random import Generator

from games.game import Doubles, Indices
from games.poker.engine.cards import subsets
from games.poker.engine.hand_rank import hand_ranks
from games.poker.public.symmetry import Range

_OUTSIDE = 0.2  # of a thin range's hands are drawn evenly, as a solver asks about those too
_RUNOUTS = 24
_NARROW, _EVERYTHING = 0.06, 0.04  # the chances of a range of a few hands, and of all alike


def draw_ranges(deck: Indices, board: int, moves: float, rng: Generator) -> list[Range]:
    """By seat, over all hands that the board leaves. Each makes about so many `moves` on it."""
    holdings = _holdings(deck.tobytes())
    holdings = holdings[holdings & board == 0]
    width, ranges = np.exp(rng.uniform(np.log(0.05), np.log(1.2))), []
    strengths = _strengths(deck, board, holdings, rng) if board else np.empty(0)
    for _ in (0, 1):
        weights = _before_the_flop(holdings, width * rng.lognormal(0, 0.5), rng)
        for _ in range(rng.poisson(moves) if board else 0):
            weights *= _move(weights, strengths, rng) + 1e-4
        if rng.random() < _NARROW:
            few = round(np.exp(rng.uniform(0, 3)))
            weights = weights * (_shuffled_places(weights, rng) < few) + 1e-12
        ranges.append(Range(holdings, weights / weights.sum()))
    return ranges


def thinned(
    board: int, holdings: Indices, weights: Doubles, count: int, rng: Generator
) -> tuple[Indices, Doubles]:
    """The places of up to `count` hands that stand for N ranges [N, H], and their weights there."""
    weights = weights / weights.sum(axis=1, keepdims=True)
    chances = (1 - _OUTSIDE) * weights.mean(axis=0) + _OUTSIDE / len(holdings)
    if len(holdings) <= count:
        return np.arange(len(holdings)), weights
    while (chances := np.minimum(chances * (count / chances.sum()), 1)).sum() < count - 0.01:
        pass
    # At even steps of strength, so that the sample has the range's shape.
    order = np.argsort(hand_ranks(holdings | board) + rng.random(len(holdings)))
    passed = np.floor(rng.random() + np.cumsum(chances[order]))
    places = np.sort(order[np.diff(passed, prepend=0) > 0][:count])
    weights = weights[:, places] / chances[places] + 1e-12
    return places, weights / weights.sum(axis=1, keepdims=True)


def thin_ranges(board: int, ranges: Sequence[Range], count: int, rng: Generator) -> list[Range]:
    thin = []
    for holdings, weights in (own.only(own.holdings & board == 0) for own in ranges):
        places, kept = thinned(board, holdings, weights[None] + 1e-12, count, rng)
        thin.append(Range(holdings[places], kept[0]))
    return thin


@cache
def _holdings(deck: bytes) -> Indices:
    return subsets(np.frombuffer(deck, np.int64).tolist(), 2)


def _before_the_flop(holdings: Indices, width: float, rng: Generator) -> Doubles:
    """The top of a random chart, often without its very best hands, which would have raised."""
    if rng.random() < _EVERYTHING:
        return np.ones(len(holdings))
    lowest = holdings & -holdings
    cards = np.log2([lowest, holdings ^ lowest]).astype(np.int64)
    high, low = (cards & 15).max(axis=0), (cards & 15).min(axis=0)
    suited = cards[0] >> 4 == cards[1] >> 4
    cell = np.where(suited, 13 * high + low, 13 * low + high)
    score = high + rng.uniform(0.4, 0.9) * low + rng.uniform(6, 11) * (high == low)
    score += rng.uniform(1, 5.5) * suited - rng.uniform(0, 0.8) * (high - low).clip(max=5)
    score += rng.normal(0, rng.uniform(0.3, 2), 169)[cell]
    better = 1 - np.searchsorted(np.sort(score), score, "right") / len(score)
    weights = _step(width - better, width * rng.uniform(0.01, 0.15))
    if rng.random() < 0.5:
        weights *= 1 - _part(rng) * _step(width * rng.uniform(0.05, 0.35) - better, 0.01)
    return weights + 1e-9


def _strengths(deck: Indices, board: int, holdings: Indices, rng: Generator) -> Doubles:
    """On the flop among all hands: now, at the showdown, and how often among the best there."""
    cards = 1 << deck
    flop = rng.permutation(cards[cards & board > 0])[:3].sum()
    runouts = np.resize(rng.permutation(cards[cards & flop == 0])[:-1], (_RUNOUTS, 2)).sum(axis=1)
    boards = (flop | np.append(0, runouts))[:, None]
    ranks = hand_ranks((boards | holdings).ravel()).reshape(len(boards), -1)
    beaten = np.array([np.searchsorted(np.sort(row), row) for row in ranks]) / len(holdings)
    seen = (boards & holdings == 0)[1:] + 1e-9
    later, is_best = beaten[1:], beaten[1:] > 0.9
    return np.array([beaten[0], np.average(later, 0, seen), np.average(is_best, 0, seen)])


def _move(weights: Doubles, strengths: Doubles, rng: Generator) -> Doubles:
    """How often each hand bets, calls, checks or does something odd."""
    (now, later, best), mix, noise = strengths, rng.random(), rng.normal(0, 1, (2, len(weights)))
    order = np.argsort(mix * now + (1 - mix) * later + rng.random() * best + 0.03 * noise[0])
    place = np.empty(len(weights))  # the share of the range that is weaker
    place[order] = np.cumsum(weights[order]) / weights.sum()
    blur, kind = np.exp(rng.uniform(-5, -2)), rng.random()
    if kind < 0.3:
        value = rng.uniform(0.05, 0.5)
        bluffs = _step(1.5 * noise[1] + rng.uniform(0, 15) * (best - 0.1) - 3 * (now - 0.4), 1)
        return np.maximum(_step(place + value - 1, blur), value * rng.uniform(0.2, 2) * bluffs)
    capped = 1 - _part(rng) * _step(place - rng.uniform(0.55, 1.05), blur)
    if kind < 0.85:
        return capped * _step(place - rng.uniform(0.1, 0.7), blur) if kind < 0.6 else capped
    return _step(np.interp(place, np.linspace(0, 1, 6), rng.normal(0, 3, 6)) + noise[1], 1)


def _shuffled_places(weights: Doubles, rng: Generator) -> Indices:
    """Heavier hands tend to come first."""
    return np.argsort(np.argsort(rng.exponential(size=len(weights)) / weights))


def _part(rng: Generator) -> float:
    """All, half of the time."""
    return min(1, 2 * rng.random())


def _step(above: Doubles, blur: float) -> Doubles:
    return (1 + np.tanh(above / blur / 2)) / 2
