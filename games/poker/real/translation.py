"""Following a real hand through a trained tree. A bet off the menu splits the line, by chance."""

import math
from collections.abc import Iterator
from typing import NamedTuple, cast

from games.common.errors import UsageError
from games.poker.engine.betting import CALL, FOLD, FOLDS, Rules
from games.poker.real.hand import RealHand
from games.poker.real.lines import Line, Reading, odds_against, pot_gap, raises_of
from games.poker.real.nearest_line import nearest_line

_MOST_LINES = 32
_FAR_POTS = math.log(3)
_LIKE_ODDS = 0.03  # two all-ins that differ by less are the same move


class Translation(NamedTuple):
    lines: list[Line]  # in the real hand's round, with its seat to act
    is_nearest: bool = False  # the tree could not follow move by move


def pseudo_harmonic(size: float, smaller: float, larger: float) -> float:
    """The chance that a bet is read as the smaller one, all in pots (Ganzfried and Sandholm)."""
    return (larger - size) * (1 + smaller) / ((larger - smaller) * (1 + size))


def actions_on_menu(rules: Rules, real: RealHand) -> tuple[int, ...] | None:
    """None unless the tree has this very hand."""
    if real.rules.tobytes() != rules.tobytes():
        return None
    known = tuple(one.action_of(to) for one, to in real.played)
    return None if None in known else cast(tuple[int, ...], known)


def translate(rules: Rules, real: RealHand) -> Translation:
    """Move by move if the tree can keep up, and otherwise as the likest hand that it has."""
    if (actions := actions_on_menu(rules, real)) is not None:
        return Translation([Line(real, actions)])
    root = Line(RealHand.start(rules))
    lines = [root]
    for place, (before, total) in enumerate(real.played):
        children = [
            child
            for line in _in_step(lines, before)
            for child in _follow(line, place, before, total)
        ]
        lines = sorted(children, key=lambda line: -line.chance)[:_MOST_LINES]
    lines = list(_in_step(lines, real))
    gap = min((pot_gap(line.node, real) for line in lines), default=math.inf)
    if gap > _FAR_POTS and (near := nearest_line(root, real)) and pot_gap(near.node, real) < gap:
        return Translation([near], is_nearest=True)
    if not lines:
        raise UsageError(f"in the player's game, nobody gets to bet in round {real.round + 1}")
    return Translation(lines)


def _in_step(lines: list[Line], real: RealHand) -> Iterator[Line]:
    """A seat that is really all-in may have chips left in the tree, where it calls along."""
    for line in lines:
        while not line.node.is_over and real.is_all_in(line.node.seat):
            line = line.passively()
        if line.is_in_step(real):
            yield line


def _follow(line: Line, place: int, real: RealHand, total: int) -> list[Line]:
    node = line.node
    if total <= real.level:
        action = FOLD if total == FOLDS else CALL
        return [line.after(action)] if action in node.offers else []

    # Chips that nobody can match change nothing.
    raises, size = raises_of(node), real.size_of(min(total, real.effective_stack))
    sizes = {one: node.size_of(min(to, node.effective_stack)) for one, to in raises.items()}
    if same := [one for one in raises if abs(sizes[one] - size) * real.pot_after_call < 0.999]:
        return [line.after(min(same, key=lambda one: abs(raises[one] - total)))]
    for action, to in raises.items():
        are_all_in = total >= real.effective_stack and to >= node.effective_stack
        if are_all_in and abs(odds_against(size) - odds_against(sizes[action])) < _LIKE_ODDS:
            return [line.after(action)]
    return [
        line.after(action)._replace(
            chance=line.chance * chance, readings=(*line.readings, Reading(place, size, action))
        )
        for action, chance in _neighbours(size, sizes).items()
    ]


def _neighbours(size: float, sizes: dict[int, float]) -> dict[int, float]:
    below = [action for action, offered in sizes.items() if offered < size][-1:]
    above = [action for action, offered in sizes.items() if offered > size][:1]
    chance = pseudo_harmonic(size, sizes[below[0]], sizes[above[0]]) if below and above else 1
    return dict(zip(below + above, (chance, 1 - chance), strict=False))
