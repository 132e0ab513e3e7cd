"""One game on the engine. The powers choose in turn, and none sees the others' orders."""

import re
from collections.abc import Sequence
from typing import Any

from games.extras.diplomacy.board import BoardPosition, Engine, Piece, standard_map

FIRST_YEAR = 1901
PHASE_BONUS, WIN_BONUS = 0.1, 5
_SOLO = 18
_FLEET_SHARE = {"ENGLAND": 0.8, "ITALY": 0.5, "TURKEY": 0.45}
_USUAL_FLEET_SHARE = 0.3


class Campaign:
    def __init__(self, seats: Sequence[str], years: int) -> None:
        self.engine = Engine()
        self.over = False
        self.key = b""
        self._seats, self._last_year = seats, FIRST_YEAR + years - 1
        self._first_centres = self.centres()
        self._survived = [0] * len(seats)
        self._begin_movement()

    @property
    def seat(self) -> int:
        return self._waiting[0]

    def centres(self) -> list[int]:
        return [len(self.engine.powers[name].centers) for name in self._seats]

    def winner(self) -> int | None:
        """By a solo, or at the limit by the sole lead in centres."""
        centres = self.centres()
        most = max(centres)
        return centres.index(most) if self.over and centres.count(most) == 1 else None

    def scores(self) -> list[float]:
        by_seat = zip(self.centres(), self._first_centres, self._survived, strict=True)
        winner = self.winner()
        return [
            now - first + PHASE_BONUS * phases + WIN_BONUS * (seat == winner)
            for seat, (now, first, phases) in enumerate(by_seat)
        ]

    def give(self, orders: list[str]) -> None:
        """The acting power's. After the last, the game runs on to the next movement phase."""
        self.engine.set_orders(self._seats[self._waiting.pop(0)], orders, expand=False)
        if self._waiting:
            return
        while True:
            self.engine.process()
            for seat, name in enumerate(self._seats):
                self._survived[seat] += not self.engine.powers[name].is_eliminated()
            phase = self.engine.get_current_phase()
            self.over = max(self.centres()) >= _SOLO or int(phase[1:5]) > self._last_year
            if self.over or phase[-1] == "M":
                break
            upkeep = _retreat_orders if phase[-1] == "R" else _adjustment_orders
            for name, power in self.engine.powers.items():
                self.engine.set_orders(name, upkeep(power), expand=False)
        if not self.over:
            self._begin_movement()

    def read_orders(self, text: str) -> tuple[list[str], bool] | None:
        """Each unit's last valid order, and whether all were valid. None if these are no orders."""
        possible = self.engine.get_all_possible_orders()
        own = self.position.units_of(self._seats[self.seat])
        orders = sorted(order for unit in own for order in possible[unit.place])
        # People leave out VIA, and the coast that their own fleet is on. Whole forms come last.
        short = {re.sub(r"(?<=^F ...)/..| VIA$", "", order): order for order in orders[::-1]}
        valid = {_squeezed(form): order for form, order in short.items()}
        valid |= {_squeezed(order): order for order in orders}
        written = [one for one in re.split(r"[;,\n]", text.upper()) if one.strip()]
        if not any(re.match(r"\s*[AF]\s+[A-Z]{3}\b", one) for one in written):
            return None
        found = [valid.get(_squeezed(one)) for one in written]
        return list({order[2:5]: order for order in found if order}.values()), all(found)

    def _begin_movement(self) -> None:
        self.position = BoardPosition.of(self.engine)
        armed = set(self.position.units.values())
        self._waiting = [seat for seat, name in enumerate(self._seats) if name in armed]


def _squeezed(order: str) -> str:
    order = re.sub(r"\b(H)OLDS?\b|\b(S)UPPORTS?\b|\b(C)ONVOYS?\b", r"\1\2\3", order)
    return re.sub(r"[\s.>]", "", re.sub("[\N{EN DASH}\N{EM DASH}\N{RIGHTWARDS ARROW}]", "-", order))


def _retreat_orders(power: Any) -> list[str]:
    """To a centre if there is one."""
    orders, taken, centres = [], set(), standard_map().centres
    for unit, places in sorted(power.retreats.items()):
        free = sorted(place for place in places if place[:3] not in taken)
        if place := max(free, key=lambda one: one[:3] in centres, default=None):
            taken.add(place[:3])
        orders.append(f"{unit} R {place}" if place else f"{unit} D")
    return orders


def _adjustment_orders(power: Any) -> list[str]:
    """Build fleets up to the power's share of them. Remove units off the centres first."""
    board, units = standard_map(), sorted(Piece(*unit.split()) for unit in power.units)
    if (surplus := len(units) - len(power.centers)) > 0:
        units.sort(key=lambda unit: unit.province in power.centers)
        return [f"{unit} D" for unit in units[:surplus]]
    occupied, orders = {unit.province for unit in units}, []
    for home in sorted(set(power.homes) & set(power.centers) - occupied)[:-surplus]:
        fleets = [unit for unit in board.moves if unit.kind == "F" and unit.province == home]
        share = sum(unit.kind == "F" for unit in units) / (len(units) + 1)
        wanted = fleets and share < _FLEET_SHARE.get(power.name, _USUAL_FLEET_SHARE)
        units.append(fleets[0] if wanted else Piece("A", home))
        orders.append(f"{units[-1]} B")
    return orders
