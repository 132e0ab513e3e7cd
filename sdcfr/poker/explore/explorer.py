"""What the page asks for, as JSON. Each question names a point by the parts of its address."""

from collections.abc import Mapping
from functools import lru_cache

from cfr.policies.policy import Policy
from games.common.errors import UsageError
from games.poker.engine.cards import card_name
from games.poker.notation.moves import move_label, short_names
from games.poker.notation.spots import hand_class
from games.poker.real.hand import RealHand
from games.poker.spelling import RANK_NAMES, as_amount
from sdcfr.poker.charts.layout import by_rank, colours, grid, seat_names
from sdcfr.poker.explore.positions import (
    Point,
    Position,
    Solved,
    analyst_of,
    position_at,
    read_point,
)
from sdcfr.poker.explore.solving import BackgroundSolver
from sdcfr.poker.explore.tables import Json, RangeTables
from sdcfr.terminal.result_text import policy_text

Address = Mapping[str, str]
_STREETS = {3: "flop", 4: "turn", 5: "river"}
_VALUES_KEPT = 64


class Explorer:
    def __init__(self, policy: Policy, title: str) -> None:
        self._player, self.solver = analyst_of(policy), BackgroundSolver()
        self._game = game = self._player.game
        self._values = lru_cache(_VALUES_KEPT)(self._find_values)
        ranks = [RANK_NAMES[rank] for rank in set((game.deck & 15).tolist())]
        width = len(hand_class(int(game.ranges[0].holdings[0]))[:2])
        # A bot or `search` has no iteration, and no name but its title.
        which = [policy_text(policy.name, policy.iteration)] * (policy.iteration is not None)
        self._about = {
            "title": title,
            "policy": ". ".join([*which, *policy.notes]),
            "seats": seat_names(game),
            "grid": grid([rank * width for rank in ranks]),
            "deck": [card_name(card) for card in game.deck[::-1] if game.spots.can_come(card)],
            "firstBoard": by_rank(int(game.rules["first_board"])),
            "streets": self._streets(),
            "scale": game.scale,
        }

    def point(self, address: Address) -> Json:
        """Without ranges if the hand is over, or if cards must be chosen first."""
        point, words, cards = self._read(address)
        real, scale = point.real, self._game.scale
        line = [
            {
                "seat": then.seat,
                "round": then.round,
                "label": move_label(then, total, scale).capitalize(),
                "word": word,
            }
            for then, total, word in zip(real.earlier, real.moves, words, strict=True)
        ]
        found = self._about | {"line": line, "cards": list(map(card_name, cards))}
        found |= {"round": real.round, "pot": as_amount(real.pot, scale), "live": real.live}
        found |= {"behind": [as_amount(chips, scale) for chips in real.behind]}
        if real.is_over or not point.has_board:
            return found | {"over": real.is_over}
        position, others = self._position(address, point), set(real.live) - {real.seat}
        recent = [one.seat for one in real.earlier[::-1]] + real.live
        asked = [seat for seat in others if str(seat) == address.get("other")]
        other = next(seat for seat in asked + recent if seat in others)
        ranges = {seat: RangeTables(position, seat).strategy() for seat in (real.seat, other)}
        return found | {
            "acting": real.seat,
            "moves": _moves(position, scale),
            "ranges": sorted(ranges.items()),
            "strays": [position.seats[seat] for seat in position.table.strays],
            "canSolve": _can_solve(point),
            "hasSolution": any(point.at(one) in self.solver.solutions for one in _rounds(real)),
            "solution": _solution(position),
            "searched": position.analyst.player.searches(position.table.real),
        }

    def values(self, address: Address) -> Json:
        point, seat = self._seated(address)
        solutions = tuple(self._solutions(address, point).items())
        return self._values(point, solutions, seat, address.get("view") == "equity")

    def range_text(self, address: Address) -> Json:
        (point, seat), move = self._seated(address), address.get("move", "")
        tables = RangeTables(self._position(address, point), seat)
        return {"text": tables.text(int(move) if move.isdecimal() and len(move) < 3 else None)}

    def solve(self, address: Address) -> Json:
        point, words, cards = self._read(address)
        if point.real.is_over or not point.has_board or not _can_solve(point):
            raise UsageError("Solving needs a board, and a round that two players began.")
        start = point.at(point.real.round)
        self._values.cache_clear()  # it would keep old solutions in memory
        earlier = {at: one for at, one in self._solutions(address, start).items() if at != start}
        place = {
            "round": start.real.round,
            "moves": words[: len(start.real.moves)],
            "cards": list(map(card_name, cards[: sum(start.board).bit_count()])),
        }
        self.solver.start(start, position_at(self._player, earlier, start), place)
        return self.solver.status

    def _read(self, address: Address) -> tuple[Point, list[str], list[int]]:
        return read_point(self._game, address.get("moves", ""), address.get("board", ""))

    def _seated(self, address: Address) -> tuple[Point, int]:
        point = self._read(address)[0]
        seats = [seat for seat in point.real.live if str(seat) == address.get("seat")]
        if point.real.is_over or not point.has_board or not seats:
            raise UsageError("that seat has no range here")
        return point, seats[0]

    def _solutions(self, address: Address, point: Point) -> dict[Point, Solved]:
        """Those on the way to the point, if the address asks for them."""
        known = self.solver.solutions if address.get("solved") else {}
        return {at: known[at] for at in map(point.at, _rounds(point.real)) if at in known}

    def _position(self, address: Address, point: Point) -> Position:
        return position_at(self._player, self._solutions(address, point), point)

    def _find_values(
        self, point: Point, solutions: tuple[tuple[Point, Solved], ...], seat: int, equity: bool
    ) -> Json:
        tables = RangeTables(position_at(self._player, dict(solutions), point), seat)
        return tables.equity() if equity else tables.ev(self._game.scale)

    def _streets(self) -> list[Json]:
        """By round, what it is called and which of the chosen cards it shows."""
        rules, streets, start = self._game.rules, [], 0
        for size in rules["board_cards"][: rules["rounds"]].tolist():
            shown = int(rules["first_board"]).bit_count() + start + size
            streets.append({"name": _STREETS.get(shown, "board"), "start": start, "size": size})
            start += size
        return streets


def _rounds(real: RealHand) -> range:
    return range(real.round + 1)


def _can_solve(point: Point) -> bool:
    real = point.real
    has_cards = bool(real.round or real.rules["first_board"])
    return has_cards and len(real.start_of(real.round).live) == 2


def _moves(position: Position, scale: int) -> list[Json]:
    real, game = position.table.real, position.analyst.game
    palette = colours([game.action_names[one] for one in real.offers])
    words = short_names(game.rules)
    return [
        {
            "label": move_label(real, total, scale).capitalize(),
            "word": words[action],
            "colour": colour,
        }
        for (action, total), colour in zip(real.offers.items(), palette, strict=True)
    ]


def _solution(position: Position) -> Json | None:
    if not position.solved:
        return None
    found = position.solved.resolved
    return {
        "round": position.first_round,
        "percent": found.percent_of_pot,
        "menu": found.menu,
        "rangesFrom": position.solved.ranges_from,
    }
