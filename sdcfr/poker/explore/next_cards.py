"""Every card that can come next, with the moves, EVs and equities after it, and their mean."""

from collections.abc import Sized
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cfr.poker.study.analyst import Analyst, Effort
from games.game import Doubles, Indices, Report
from games.poker.engine.cards import card_name
from games.poker.notation.moves import move_label, play_moves
from games.poker.notation.spot_words import read_words
from games.poker.public.symmetry import keeping, least_images
from games.poker.real.hand import RealHand
from sdcfr.poker.boards.summary import mean_of, opening_decisions, pairs_of
from sdcfr.poker.explore.positions import Point, Position, Solved, position_at
from sdcfr.poker.explore.tables import Json, moves_at
from sdcfr.results import BoardSummary

_EFFORT = Effort(work=2e7, deals_a_range=4000)  # a tenth of the usual, as there are so many cards


class _Card(NamedTuple):
    summary: BoardSummary  # its lists go by the live seats, and its weight is not yet a share
    ci95: list[float]  # of the EVs, or NaN if value networks gave them
    strays: int  # how many seats never get there


def awaits_one_card(point: Point) -> bool:
    real = point.real
    is_next = not real.is_over and real.opens_round and len(point.board) == real.round - 1
    return bool(is_next and real.rules["board_cards"][real.round] == 1 and len(real.live) == 2)


class NextCards:
    def __init__(
        self, player: Analyst, point: Point, solutions: tuple[tuple[Point, Solved], ...]
    ) -> None:
        self._player, self._point, self._solutions = player, point, dict(solutions)
        game = player.game
        left = [one for one in game.deck.tolist() if not sum(point.board) >> one & 1]
        self._cards = sorted(filter(game.spots.can_come, left), key=lambda one: (-(one & 15), one))
        self._found: dict[int, _Card | None] = {}  # None for a card that the ranges rule out
        self._about: Json = {}

    def work_out(self, report: Report, stops: Sized) -> bool:
        """It goes on where it was stopped. Cards whose suits play alike are worked out once."""
        latest = [*self._solutions.values()][-1].analyst if self._solutions else self._player
        symmetries = keeping(latest.game.symmetries, np.array([0, *self._point.board]))
        kinds = least_images(1 << np.array(self._cards), symmetries).tolist()
        for done, (card, kind) in enumerate(zip(self._cards, kinds, strict=True)):
            if stops:
                return False
            report(f"after {card_name(card)}", done / len(kinds))
            if card not in self._found:
                twin = self._cards[kinds.index(kind)]
                self._found[card] = self._found[twin] if twin != card else self._after(card)
        return True

    def table(self) -> Json:
        """The chances and the mean come once all cards are there."""
        every = dict(self._found)
        is_whole = len(every) == len(self._cards)
        found = {card_name(card): one for card, one in every.items() if one}
        # A card that takes a range's last hands leaves it an earlier range, but cannot come.
        fewest = min((one.strays for one in found.values()), default=0)
        found = {name: one for name, one in found.items() if one.strays == fewest}
        whole, mean = sum(one.summary.weight for one in found.values()), None
        boards = [
            replace(one.summary, board=name, weight=one.summary.weight / whole)
            for name, one in found.items()
        ]
        ci95 = np.array([one.ci95 for one in found.values()])
        if is_whole and boards:  # the cards share their deals, so their errors need not cancel
            mean = _row(mean_of(boards), np.array([one.weight for one in boards]) @ ci95)
        rows = list(map(_row, boards, ci95))
        return self._about | {"rows": rows, "mean": mean, "isWhole": is_whole, "strays": fewest}

    def _after(self, card: int) -> _Card | None:
        real, board = self._point
        position = position_at(self._player, self._solutions, Point(real, (*board, 1 << card)))
        analyst, table = position.analyst.with_effort(_EFFORT), position.table
        seats = sorted(table.real.live, key=lambda seat: seat != table.real.seat)
        weight = pairs_of([table.ranges[seat] for seat in seats])
        if not (weight := weight * np.prod([table.peaks[seat] for seat in seats])):
            return None

        def played(then: RealHand) -> Doubles:
            return analyst.strategy(table._replace(real=then), [*then.offers.values()])

        def held(seat: int) -> Indices:
            return np.flatnonzero(table.ranges[seat].weights)

        def ev_of(seat: int) -> tuple[float, float]:
            found = analyst.appraise(table, seat, held(seat), None).overall(0 * held(seat))
            return found.mean[0], found.ci95[0]

        first, rules = ev_of(seats[0]), table.real.rules
        is_zero_sum = not (
            rules["rake"] or rules["entrants"] or analyst.player.searches(table.real)
        )
        second = (real.pot - first[0], first[1]) if is_zero_sum else ev_of(seats[1])
        ev, ci95 = (np.transpose([first, second]) / self._player.game.scale).tolist()
        places = held(seats[0])
        shares, own = analyst.equity(table, seats[0], places), table.ranges[seats[0]].weights
        equity = float(shares.means(shares.values[0], own[places], 0 * places).mean[0])
        decisions = opening_decisions(table.real, table.ranges, played, 1)
        summary = BoardSummary("", ev, [equity, 1 - equity], None, decisions, float(weight))
        self._about = self._about or {
            "seats": [position.seats[seat] for seat in seats],
            "decisions": [self._decision(position, one.line) for one in decisions],
        }
        return _Card(summary, ci95, len({*seats} & {*table.strays}))

    def _decision(self, position: Position, line: str) -> Json:
        start, scale = position.table.real, self._player.game.scale
        real = play_moves(start, read_words(line).moves)
        labels = [move_label(then, to, scale) for then, to in real.played[len(start.moves) :]]
        return {"seat": position.seats[real.seat], "line": labels, "moves": moves_at(real, scale)}


def _row(board: BoardSummary, ci95: Doubles) -> Json:
    evs = np.transpose([board.ev, ci95])
    return {
        "card": board.board,
        "chance": board.weight,
        "ev": np.where(np.isfinite(evs), evs, np.array(None)).tolist(),
        "equity": board.equity,
        "decisions": [(one.reach, [*one.moves.values()]) for one in board.decisions],
    }
