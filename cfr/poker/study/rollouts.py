"""Sampled values: cards are dealt from the ranges, and all moves are played out on them."""

import math
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from cfr.draws import sample_actions
from cfr.poker.study.ranges import DealValues, TableRanges
from cfr.policies.policy import Policy
from games.common.errors import UsageError
from games.game import Doubles, Indices
from games.poker.engine.betting import FOLDS, Hand, decision_after
from games.poker.engine.hand_rank import hand_ranks
from games.poker.engine.infosets import keys_of
from games.poker.engine.showdown import forfeit
from games.poker.real.hand import RealHand, by_round
from games.poker.real.lines import keep_in_step, payoffs, take_actions
from games.poker.real.translation import translate
from games.poker.table import PokerTable

_MOST_BOARDS = 2000  # some encoders are slow on each new one
_OUT_OF_RANGE = 0.3  # a holding that never gets here is dealt this often, beside an average one
_TRIES_A_DEAL, _MOST_ROUNDS = 4, 250


class Rollouts:
    def __init__(
        self, game: PokerTable, table: TableRanges, seat: int, places: Indices, deals: int
    ) -> None:
        """For those `places` of the seat's range. The same question always gets the same deals."""
        self._game, self._table, self._seat = game, table, seat
        self._rng = np.random.default_rng([seat, *table.board, *places[:1].tolist()])
        holdings, weights = table.ranges[seat].only(places)
        chances = weights / (weights.mean() or 1) + _OUT_OF_RANGE
        known = int(np.bitwise_and.reduce(holdings))
        boards = completed_boards(game, table, known, min(deals, _MOST_BOARDS), self._rng)
        ranges = [(own, weights * (own & known == 0)) for own, weights in table.ranges]
        ranges[seat] = holdings, chances
        drawn, board = self._deal(ranges, boards.sum(axis=1), deals)
        self._holes = np.column_stack([own[at] for (own, _), at in zip(ranges, drawn, strict=True)])
        self._cards = boards[board]
        self._samples = DealValues(drawn[seat], 1 / chances[drawn[seat]], np.empty(0), board)

    def equity(self) -> DealValues:
        """Its share of a showdown among those who have not folded."""
        live, board = self._table.real.live, self._cards.sum(axis=1)
        ranks = np.array([hand_ranks(self._holes[:, seat] | board) for seat in live])
        wins = ranks == ranks.max(axis=0)
        return self._samples._replace(values=wins[[live.index(self._seat)]] / wins.sum(axis=0))

    def values(self, policy: Policy, moves: Sequence[int] | None) -> DealValues:
        """After each of the acting seat's moves, or else as the hand is played."""
        game, real, deals = self._game, self._table.real, len(self._holes)
        starts = [real] if moves is None else [real.after(move) for move in moves]
        hands = np.concatenate([start.hands.repeat(deals) for start in starts])
        readings = self._rng.random(deals)
        shadows = np.concatenate([self._shadows(start, readings) for start in starts])
        for each in (hands, shadows):
            each["hole"][:, : game.players] = np.tile(self._holes, (len(starts), 1))
            each["board"] = np.tile(self._cards, (len(starts), 1))
        self._play(policy, hands, shadows)
        draws = np.tile(self._rng.random(deals), len(starts))
        values = payoffs(hands, real.rules, game.deck, self._seat, draws).reshape(-1, deals)
        # In a tournament, what a fold is worth depends on how the others' hand ends.
        folded = values[moves.index(FOLDS)] if moves and FOLDS in moves else None
        given_up = forfeit(real.hand, real.rules, self._seat) if folded is None else folded
        return self._samples._replace(values=values - given_up)

    def _play(self, policy: Policy, hands: Hand, shadows: Hand) -> None:
        game, rules, deals = self._game, self._table.real.rules, len(self._holes)
        both = hands, rules, shadows, game.rules
        # A policy answers in parts, and an encoder works on each board of each part.
        rows = hands["board"].sum(axis=1).argsort(kind="stable")
        while True:
            if not rules["entrants"]:
                rows = rows[hands["live"][rows] >> self._seat & 1 == 1]
            if not len(rows := rows[keep_in_step(*both, rows)]):
                return
            keys = keys_of(shadows[rows], game.key_words).view(np.uint64)
            strategy, draws = policy.at_keys(keys).astype(np.float32), self._rng.random(deals)
            actions = sample_actions(strategy, np.arange(len(rows)), draws[rows % deals])
            take_actions(*both, rows, actions)

    def _shadows(self, real: RealHand, draws: Doubles) -> Hand:
        """Each deal follows one reading of the bets so far."""
        rules = self._game.rules
        with suppress(UsageError):  # the tree has no betting there
            if not real.is_over:
                lines = translate(rules, real).all_lines
                nodes = np.concatenate([decision_after(rules, line.actions) for line in lines])
                return nodes[_pick(np.array([line.chance for line in lines]), draws)]
        return np.zeros(len(draws), real.hands.dtype)

    def _deal(
        self, ranges: Sequence[tuple[Indices, Doubles]], boards: Indices, deals: int
    ) -> tuple[Indices, Indices]:
        """[P, N] places in the ranges, and [N] the boards. A try that repeats a card is dropped."""
        rng, found = self._rng, np.empty((len(ranges) + 1, 0), np.int64)
        for _ in range(_MOST_ROUNDS):
            tried = rng.integers(len(boards), size=(1, _TRIES_A_DEAL * deals))
            used = boards[tried[0]]
            for holdings, weights in ranges:
                places = _pick(weights, rng.random(len(used)))
                fits = used & holdings[places] == 0
                tried, used = np.vstack([tried, places])[:, fits], (used | holdings[places])[fits]
            if (found := np.hstack([found, tried])[:, :deals]).shape[1] == deals:
                break
        if found.shape[1] < 2:
            raise UsageError("the ranges here hold each other's cards, so no values can be found")
        return found[1:], found[0]


def completed_boards(
    game: PokerTable, table: TableRanges, known: int, count: int, rng: np.random.Generator
) -> Indices:
    """[count, 4] without the `known` cards. Each deck is dealt out, so that cards come evenly."""
    rules, rounds = game.rules, range(table.real.round + 1, game.rules["rounds"])
    shown = by_round(table.board, int(rules["first_board"]))
    left = game.deck[(known | shown.sum()) >> game.deck & 1 == 0]
    needed = max(1, int(rules["board_cards"][rounds].sum()))
    a_deck = len(left) // needed
    decks = rng.permuted(np.tile(left, (math.ceil(count / a_deck), 1)), axis=1)
    cards = 1 << decks[:, : a_deck * needed].reshape(-1, needed)[:count]
    boards, dealt = np.tile(shown, (count, 1)), 0
    for round_ in rounds:
        size = rules["board_cards"][round_]
        boards[:, round_], dealt = cards[:, dealt : dealt + size].sum(axis=1), dealt + size
    return boards


def _pick(weights: Doubles, draws: Doubles) -> Indices:
    edges = weights.cumsum()
    return np.searchsorted(edges[:-1], draws * edges[-1], side="right")
