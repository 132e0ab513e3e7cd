"""A power's few order sets for a movement phase. No two of its units ever go to one province."""

from games.extras.diplomacy.board import FAR, BoardPosition, Piece, standard_map
from games.extras.diplomacy.parameters import POWERS

PLANS = ("defend", "take_neutrals", *(f"attack_{power.lower()}" for power in POWERS))
DEFEND = 0
_NEIGHBOURLY = 2  # moves from one of a power's units to one of the other's centres


def possible_plans(position: BoardPosition, power: str) -> list[int]:
    steps = [standard_map().steps[unit] for unit in position.units_of(power)]
    plans = [DEFEND]
    for plan, owner in enumerate((None, *POWERS), 1):
        centres = position.centres_of(owner) if owner != power else []
        nearest = min((one.get(centre, FAR) for one in steps for centre in centres), default=FAR)
        if nearest <= (_NEIGHBOURLY if owner else FAR - 1):
            plans.append(plan)
    return plans


def plan_orders(position: BoardPosition, power: str, plan: int) -> list[str]:
    orders = _Orders(position, power)
    if plan == DEFEND:
        targets = [centre for centre in position.centres_of(power) if centre in orders.threatened]
    else:
        targets = position.centres_of((None, *POWERS)[plan - 1])
    orders.keep(targets)
    orders.enter([target for target in targets if target not in orders.foreign], least=1)
    orders.enter([target for target in targets if target in orders.foreign], least=2)
    orders.support(targets)
    orders.approach(targets)
    orders.support(sorted(orders.threatened))
    return orders.finish()


class _Orders:
    def __init__(self, position: BoardPosition, power: str) -> None:
        self._position, self._power, self._map = position, power, standard_map()
        self._free = position.units_of(power)
        others = [unit for unit, owner in position.units.items() if owner != power]
        self.foreign = {unit.province for unit in others}
        self.threatened = self.foreign.union(*(self._map.moves[unit] for unit in others))
        self._taken: dict[str, Piece] = {}  # who is to end in each province
        self._given: list[str] = []

    def keep(self, targets: list[str]) -> None:
        """Stay on a target, and in the fall on any centre that would then be won."""
        for unit in list(self._free):
            is_ours = self._position.owners.get(unit.province) == self._power
            wins = self._position.fall and unit.province in self._map.centres and not is_ours
            if wins or unit.province in targets:
                self._order(unit, unit.province, "H")

    def enter(self, targets: list[str], least: int) -> None:
        """With `least` units at hand, of which all but one support. Scarce units go first."""
        for target in sorted(targets, key=lambda one: len(self._beside(one))):
            able = sorted(self._beside(target), key=lambda unit: self._choices(unit, targets))
            if len(able) >= least and self._is_open(target):
                self._order(able[0], target, f"- {self._map.moves[able[0]][target]}")
                for helper in able[1:least]:
                    self._back(helper, target)

    def support(self, provinces: list[str]) -> None:
        for province in provinces:
            if province in self._taken and province in self.threatened:
                for helper in self._beside(province):
                    self._back(helper, province)

    def approach(self, targets: list[str]) -> None:
        wanted = [target for target in targets if target not in self._taken] or targets

        def distance(unit: Piece) -> int:
            return min((self._map.steps[unit].get(one, FAR) for one in wanted), default=FAR)

        for unit in sorted(self._free, key=distance):
            moves = self._map.moves[unit].items()
            ways = [Piece(unit.kind, place) for province, place in moves if self._is_open(province)]
            best = min(
                ways, key=lambda to: (distance(to), to.province in self.foreign), default=None
            )
            if best and distance(best) < distance(unit):
                self._order(unit, best.province, f"- {best.place}")

    def finish(self) -> list[str]:
        return self._given + [f"{unit} H" for unit in self._free]

    def _beside(self, province: str) -> list[Piece]:
        return [unit for unit in self._free if province in self._map.moves[unit]]

    def _choices(self, unit: Piece, targets: list[str]) -> int:
        return sum(target in self._map.moves[unit] for target in targets)

    def _is_open(self, province: str) -> bool:
        """None of our units will be there, and none that might yet stay is there now."""
        return province not in self._taken and all(one.province != province for one in self._free)

    def _back(self, helper: Piece, province: str) -> None:
        unit = self._taken[province]
        move = "" if unit.province == province else f" - {province}"
        self._order(helper, helper.province, f"S {unit}{move}")

    def _order(self, unit: Piece, ends_in: str, order: str) -> None:
        self._free.remove(unit)
        self._taken[ends_in] = unit
        self._given.append(f"{unit} {order}")
