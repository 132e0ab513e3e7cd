"""What a value network is told of the betting to come: its depth, its sizes and the rake.

These inputs are part of the format of a file of value networks.
"""

import math
from typing import NamedTuple

import numpy as np

from games.game import Doubles, Floats, Indices
from games.poker.engine.betting import Rules
from games.poker.public.tree import PublicTree

MOST_DEPTH = 100.0  # in pots; a deeper stack counts as this
MOST_RAKE = 0.2
LEAST_SIZE, MOST_SIZE = 0.2, 3.0  # of the pot, in training; a larger one counts as the most
MOST_BETS = 3  # in a round, that the networks reckon with
SCALE, RAKED = 0, 1  # the inputs that also multiply the outputs
_ROUNDS = 3


class _Menu(NamedTuple):
    """One seat's in one round, in pots. A size that it lacks is 0."""

    least_bet: float = 0.0
    most_bet: float = 0.0
    most_raise: float = 0.0


STAKES = 8 + 2 * (2 + _ROUNDS * 4)


def stakes_at(
    rules: Rules, tree: PublicTree, nodes: Indices, round_: int
) -> tuple[Floats, Doubles]:
    """`describe_stakes` at nodes where no bet is open, and the pots that are behind there."""
    committed = tree.committed[nodes].min(axis=1)
    pots, behind = rules["dead_pot"] + 2.0 * committed, rules["stacks"][:2].min() - committed
    return describe_stakes(rules, round_, pots, behind), behind / pots


def describe_stakes(rules: Rules, round_: int, pots: Doubles, stacks: Doubles) -> Floats:
    """[2, N, STAKES] by seat, for N pots with so much behind, before that round's betting."""
    menus = [_menus(rules, later) for later in range(round_, int(rules["rounds"]))]
    all_in = bool(rules["all_in"] and not rules["pot_limit"])
    raises = min(int(rules["cap"]), MOST_BETS) - 1
    growth = math.inf if all_in else math.prod(_growth(both, raises) for both in menus)
    depth = np.minimum(stacks / pots, min(MOST_DEPTH, (growth - 1) / 2))
    rate = float(rules["rake"])
    raked = np.clip((rules["rake_cap"] / (rate or 1) / pots - 1) / 2, 0, depth)  # up to its cap
    shared = [
        np.log1p(depth) / 2,
        5 * rate * np.log1p(raked),
        np.log(depth + 0.1) / 2,
        *(np.minimum(depth / knee, 1) for knee in (1, 3, 10)),
        np.log1p(depth) / 2 * all_in,
    ]
    powers = [_powers([both[seat] for both in menus], depth, all_in) for seat in (0, 1)]
    positions = [np.full(len(pots), -1 if seat == rules["opener"] else 1) for seat in (0, 1)]
    by_seat = [[*shared, positions[seat], *powers[seat], *powers[1 - seat]] for seat in (0, 1)]
    return np.array(by_seat, np.float32).transpose(0, 2, 1).copy()


def _powers(menus: list[_Menu], depth: Doubles, all_in: bool) -> list[Doubles]:
    """How much one seat's menus let it put in, as logarithms of the pot's growth."""
    whole = np.log1p(2 * depth)

    def within(growth: float) -> Doubles:
        return np.minimum(growth, whole)

    least, most, raises = np.log1p(2 * np.array(menus)).T
    in_all = whole if all_in else within(most.sum())
    powers = [in_all - 1.5, within(most.sum() + raises.sum()) - in_all]
    for round_ in range(len(menus) - 1, -1, -1):  # the river first
        can_bet = np.full(len(depth), float(most[round_] > 0 or all_in) - 1)
        sizes = within(least[round_]), within(most[round_]), within(raises[round_])
        powers += [can_bet, *(size - 0.7 for size in sizes)]
    return powers + [0 * depth] * 4 * (_ROUNDS - len(menus))


def _menus(rules: Rules, round_: int) -> list[_Menu]:
    sizes, fractions = rules["size"].tolist(), int(rules["fractions"])

    def offered(seat: int, raising: int) -> list[int]:
        bits = int(rules["offered"][round_, seat, raising])
        return [place for place in range(int(rules["sizes"])) if bits >> place & 1]

    def bounded(size: float) -> float:
        return min(size, MOST_SIZE)

    bets, menus = [[bounded(sizes[place]) for place in offered(seat, 0)] for seat in (0, 1)], []
    for seat in (0, 1):
        faced = sum(bets[1 - seat]) / len(bets[1 - seat]) if bets[1 - seat] else 0
        per_multiple = faced / (1 + 2 * faced)
        raises = [
            bounded(sizes[place] if place < fractions else (sizes[place] - 1) * per_multiple)
            for place in (offered(seat, 1) if faced and rules["cap"] > 1 else [])
        ]
        menus.append(_Menu(min(bets[seat] or [0]), max(bets[seat] or [0]), max(raises or [0])))
    return menus


def _growth(menus: list[_Menu], raises: int) -> float:
    """The most that the pot can grow in a round."""
    bet, raise_ = max(own.most_bet for own in menus), max(own.most_raise for own in menus)
    return (1 + 2 * bet) * (1 + 2 * raise_) ** raises
