"""Retreats, builds and removals, which every power makes by the same rule."""

from typing import Any

from games.extras.diplomacy.board import Piece, standard_map

_FLEET_SHARE = {"ENGLAND": 0.8, "ITALY": 0.5, "TURKEY": 0.45}
_USUAL_FLEET_SHARE = 0.3


def retreat_orders(power: Any) -> list[str]:
    """To a centre if there is one."""
    orders, taken, centres = [], set(), standard_map().centres
    for unit, places in sorted(power.retreats.items()):
        free = sorted(place for place in places if place[:3] not in taken)
        if place := max(free, key=lambda one: one[:3] in centres, default=None):
            taken.add(place[:3])
        orders.append(f"{unit} R {place}" if place else f"{unit} D")
    return orders


def adjustment_orders(power: Any) -> list[str]:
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
