"""The standard map, and a position on it. A place is a province, or one of its coasts: SPA/NC."""

from collections import deque
from functools import cache
from typing import Any, NamedTuple

from games.common.errors import missing_extra

try:
    import diplomacy
except ImportError:
    raise missing_extra("Diplomacy", "diplomacy") from None

Engine = diplomacy.Game
FAR = 99


class Piece(NamedTuple):
    kind: str  # A or F
    place: str

    @property
    def province(self) -> str:
        return self.place[:3]

    def __str__(self) -> str:
        return f"{self.kind} {self.place}"


class Map(NamedTuple):
    places: list[str]
    centres: list[str]
    moves: dict[Piece, dict[str, str]]  # the place that a unit would enter, by province
    steps: dict[Piece, dict[str, int]]  # to each province that it can get to


class BoardPosition(NamedTuple):
    year: int
    fall: bool
    units: dict[Piece, str]  # with their powers
    owners: dict[str, str]  # of the centres that have one

    @classmethod
    def of(cls, engine: Any) -> "BoardPosition":
        phase, powers = engine.get_current_phase(), engine.powers.items()
        units = {Piece(*unit.split()): name for name, power in powers for unit in power.units}
        owners = {centre: name for name, power in powers for centre in power.centers}
        return cls(int(phase[1:5]), phase[0] == "F", dict(sorted(units.items())), owners)

    def units_of(self, power: str) -> list[Piece]:
        return [unit for unit, owner in self.units.items() if owner == power]

    def centres_of(self, power: str | None) -> list[str]:
        return [centre for centre in standard_map().centres if self.owners.get(centre) == power]


@cache
def standard_map() -> Map:
    board = Engine().map
    places = sorted(place.upper() for place in board.locs)
    units = [Piece(kind, place) for kind in "AF" for place in places]
    units = [unit for unit in units if board.is_valid_unit(str(unit))]
    entered = {
        unit: [to for to in units if to.kind == unit.kind and board.abuts(*unit, "-", to.place)]
        for unit in units
    }
    moves = {unit: {to.province: to.place for to in entered[unit]} for unit in units}
    return Map(places, sorted(board.scs), moves, {unit: _steps(unit, entered) for unit in units})


def _steps(start: Piece, entered: dict[Piece, list[Piece]]) -> dict[str, int]:
    found, waiting = {start: 0}, deque([start])
    while waiting:
        for unit in entered[last := waiting.popleft()]:
            if unit not in found:
                found[unit] = found[last] + 1
                waiting.append(unit)
    return {unit.province: steps for unit, steps in reversed(found.items())}
