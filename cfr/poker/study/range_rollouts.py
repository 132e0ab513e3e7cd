"""Sampled values of a whole range, heads-up: all of its hands are played on the same boards.

On each board they meet a sample of the other range, and all likely lines are followed with their
true chances. So little luck is left but the board's, and the exact equities take much of that out.
"""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from cfr.parallel import Threads
from cfr.poker.range_policy import RangePlayer, RangePolicy
from cfr.poker.study.ranges import DealValues, TableRanges
from cfr.poker.study.rollouts import completed_boards
from cfr.poker.walks.deals import card_words
from games.common.compiling import kernel
from games.game import Doubles, Floats, Indices
from games.poker.engine.betting import FOLDS, decision_after
from games.poker.engine.hand_rank import hand_ranks
from games.poker.engine.showdown import forfeit
from games.poker.public.symmetry import keeping, least_images
from games.poker.public.tree import DEAL, PublicTree
from games.poker.real.hand import by_round
from games.poker.real.translation import actions_on_menu
from games.tree import CannotEnumerateError

_HANDS_A_DEAL = 3  # one of the deals that are asked for buys so many hands on a board
_LEAST_HANDS = 100  # that a board counts for, as it has costs of its own
_LEAST_BOARDS = 60  # so that every hand gets an interval
_OPPONENTS = 32  # on each board
_HANDS_A_BATCH = 125_000
_HANDS_A_LINE = 300  # a board with more hands costs more, and so more of its lines are followed
_ALWAYS = 1e9
_STEADY = 0.01  # a hand whose showdowns vary less than this tells little of what they are worth


class _Side(NamedTuple):
    """[B, H] a seat's holdings on each board, and their ranks once it is complete."""

    holdings: Indices
    ranks: Indices


class RangeRollouts:
    def __init__(self, policy: RangePolicy, table: TableRanges, seat: int, places: Indices) -> None:
        """For those `places` of the seat's range. Raises if the policy's tree lacks the hand."""
        game, actions = policy.game, actions_on_menu(policy.game.rules, table.real)
        if actions is None:
            raise CannotEnumerateError("it is off the menu")
        self._tree = PublicTree(game.rules, root=decision_after(game.rules, actions)[0])
        self._policy, self._table, self._seat = policy, table, seat
        self._holdings = table.ranges[seat].holdings[places]
        symmetries = keeping(game.symmetries, by_round(table.board, int(game.rules["first_board"])))
        _, self._firsts, self._kinds = np.unique(
            least_images(self._holdings, symmetries), return_index=True, return_inverse=True
        )

    def values(self, by_move: bool, equity: Doubles, deals: int, threads: Threads) -> DealValues:
        """After each offer, or else as the hand is played. `equity` is [H], and exact."""
        real, hands = self._table.real, _HANDS_A_DEAL * deals
        batches = math.ceil(hands / _HANDS_A_BATCH)
        count = math.ceil(hands / batches / max(len(self._firsts), _LEAST_HANDS))
        play = partial(self._play, by_move, max(count, _LEAST_BOARDS))
        parts = zip(*threads.map("valuing", play, range(batches)), strict=True)
        weights, showdowns, values = (np.concatenate(part, axis=-2) for part in parts)
        values -= _luck(values, showdowns - (2 * equity[self._firsts] - 1), weights)
        values -= forfeit(real.hand, real.rules, self._seat)
        values[np.equal(list(real.offers.values()) if by_move else [0], FOLDS)] = 0
        boards, kind = met = np.nonzero(weights)
        samples = self._firsts[kind], weights[met], values[:, boards, kind], boards
        return DealValues(*samples, twins=self._firsts[self._kinds])

    def _play(self, by_move: bool, count: int, batch: int) -> tuple[Doubles, Doubles, Doubles]:
        """[B, kinds] weights, net wins at a showdown, and by move the payoffs."""
        table, seat = self._table, self._seat
        rng = np.random.default_rng([seat, batch, *table.board])
        boards = completed_boards(self._policy.game, table, 0, count, rng)
        cards = boards.sum(axis=1, keepdims=True)
        (own, ways), (other, mass) = self._own(cards, rng), self._others(cards, rng)
        sides = _Side(own, _ranks(own, cards)), _Side(other, _ranks(other, cards))
        walk = _SampledWalk(self._policy, self._tree, seat, boards, *sides, rng)
        everywhere, whole = np.arange(count), np.ones(other.shape, np.float32)
        paid = partial(_payoffs, *sides, everywhere, whole)
        met, net = paid(0.0, 1.0, 0.0), paid(1.0, 0.0, 0.0)
        start = _Arrival(everywhere, np.ones(own.shape, np.float32), whole, np.ones(count))
        values = np.array(walk.by_move(start) if by_move else [walk.value(0, start)], np.float64)
        return ways * mass * met, net / met.clip(1), values / met.clip(1)

    def _own(self, cards: Indices, rng: np.random.Generator) -> tuple[Indices, Indices]:
        """[B, kinds] one of the holdings that play alike, and how many of them the board leaves."""
        holdings, sizes = self._holdings[self._kinds.argsort()], np.bincount(self._kinds)
        is_free, starts, count = holdings & cards == 0, sizes.cumsum() - sizes, len(holdings)
        lots = is_free * rng.integers(1, 2**30, is_free.shape) * count + np.arange(count)
        drawn = holdings[np.maximum.reduceat(lots, starts, axis=1) % count]
        return self._possible(drawn, cards), np.add.reduceat(is_free, starts, axis=1, dtype=int)

    def _others(self, cards: Indices, rng: np.random.Generator) -> tuple[Indices, Doubles]:
        """[B, J] at even steps of strength, and [B, 1] how much of the range the board leaves."""
        holdings, weights = self._table.ranges[1 - self._seat]
        order = _ranks(holdings, cards).argsort(axis=1)
        edges = (weights[order] * (holdings[order] & cards == 0)).cumsum(axis=1)
        steps = edges[:, -1:] * (np.arange(_OPPONENTS) + rng.random(cards.shape)) / _OPPONENTS
        places = [row[:-1].searchsorted(at, "right") for row, at in zip(edges, steps, strict=True)]
        drawn = holdings[np.take_along_axis(order, np.array(places), axis=1)]
        return self._possible(drawn, cards), edges[:, -1:]

    def _possible(self, holdings: Indices, cards: Indices) -> Indices:
        """One that the board rules out has no weight, but the policy must be able to read it."""
        every = self._policy.game.ranges[self._seat].holdings
        spare = every[(every & cards == 0).argmax(axis=1), None]
        return np.where(holdings & cards, spare, holdings)


class _Arrival(NamedTuple):
    """At a node, on b of the boards."""

    boards: Indices  # [b]
    own: Floats  # [b, kinds] reach
    other: Floats  # [b, J] reach
    chance: Doubles  # [b] that the line was followed this far


class _SampledWalk:
    """A line that matters little is followed on few boards, and counts for more on those.

    On the others it is taken as checked down, so only what its betting adds is left to chance.
    """

    def __init__(
        self,
        policy: RangePolicy,
        tree: PublicTree,
        seat: int,
        boards: Indices,
        own: _Side,
        other: _Side,
        rng: np.random.Generator,
    ) -> None:
        self._tree, self._seat, self._sides, self._rng = tree, seat, (own, other), rng
        self._words, pots = policy.game.key_words, tree.committed.sum(axis=1)
        pots += policy.game.rules["dead_pot"]
        lines = max(own.holdings.shape[1], _LEAST_HANDS) / _HANDS_A_LINE
        self._importance = lines * pots / pots[0]  # [N] of a node that every hand gets to
        self._importance[tree.parent == 0] = _ALWAYS  # the root, and each move that is asked about
        self._players: dict[tuple[int, int], RangePlayer] = {
            (at, round_): policy.holding(card_words(boards, side.holdings, round_).ravel())
            for at, side in ((seat, own), (1 - seat, other))
            for round_ in range(tree.round[0], len(tree.rounds))
        }

    def by_move(self, start: _Arrival) -> list[Floats]:
        return [self.value(child, start) for child in self._children(0)]

    def value(self, node: int, arrival: _Arrival) -> Floats:
        """[b, kinds] summed over the other's reach."""
        flat, (boards, own, other, chance) = self._tree.flat, arrival
        while flat.kind[node] == DEAL:
            node = flat.child[node]
        paid = (float(part[self._seat, node]) for part in (flat.stake, flat.share, flat.skew))
        values = _payoffs(*self._sides, boards, other, *paid)
        if flat.kind[node] > DEAL:
            return values
        # A square root, since the few own hands that take a rare line need its value all the same.
        reach = other.sum(axis=1) / _OPPONENTS * np.sqrt(own.sum(axis=1) / own.shape[1])
        goes_on = np.minimum(1, self._importance[node] * reach / chance)
        if len(kept := np.flatnonzero(self._rng.random(len(boards)) < goes_on)):
            onward = _Arrival(boards[kept], own[kept], other[kept], (chance * goes_on)[kept])
            values[kept] += (self._played(node, onward) - values[kept]) / goes_on[kept, None]
        return values

    def _played(self, node: int, arrival: _Arrival) -> Floats:
        tree, (boards, own, other, chance) = self._tree, arrival
        seat = int(tree.flat.kind[node])
        hands = (own if seat == self._seat else other).shape[1]
        chosen = (boards[:, None] * hands + np.arange(hands)).ravel()
        key = tree.keys(np.array([node]), self._words)[0]
        strategy = self._players[seat, tree.round[node]](key, chosen)
        values = np.zeros_like(own)
        for child in self._children(node):
            played = strategy[:, tree.action[child]].reshape(-1, hands)
            if seat == self._seat:
                values += played * self.value(child, _Arrival(boards, own * played, other, chance))
            else:
                values += self.value(child, _Arrival(boards, own, other * played, chance))
        return values

    def _children(self, node: int) -> range:
        flat = self._tree.flat
        return range(flat.child[node], flat.child[node] + flat.children[node])


def _ranks(holdings: Indices, cards: Indices) -> Indices:
    hands = holdings | cards
    return hand_ranks(hands.ravel()).reshape(hands.shape)


def _luck(values: Doubles, surplus: Doubles, weights: Doubles) -> Doubles:
    """[M, B, kinds] the part of the values that goes with a `surplus` of showdowns won."""
    shares = weights / weights.sum(axis=0).clip(1e-30)
    centred = surplus - (shares * surplus).sum(axis=0)
    variance = (shares * centred**2).sum(axis=0)
    return surplus * (shares * centred * values).sum(axis=1, keepdims=True) / (variance + _STEADY)


@kernel
def _payoffs(
    own: _Side,
    other: _Side,
    boards: Indices,
    reach: Floats,
    stake: float,
    share: float,
    skew: float,
) -> Floats:
    """[b, kinds] at an end that pays as in a `FlatTree`."""
    values = np.zeros((len(boards), own.holdings.shape[1]), np.float32)
    for row, board in enumerate(boards):
        holdings, ranks, found = own.holdings[board], own.ranks[board], values[row]
        for column, weight in enumerate(reach[row]):
            theirs, rank = other.holdings[board, column], other.ranks[board, column]
            tied = np.float32(weight * share)
            won, lost = (
                np.float32(tied + weight * (skew + stake)),
                np.float32(tied + weight * (skew - stake)),
            )
            for hand in range(len(found)):
                paid = won if ranks[hand] > rank else lost if ranks[hand] < rank else tied
                found[hand] += np.float32(0) if holdings[hand] & theirs else paid
    return values
