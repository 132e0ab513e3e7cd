"""Following a real hand through a trained tree. A bet off the menu splits the line, by chance.

Where the tree cannot follow move by move, its nearest line stands in. There, each round keeps who
folded and who raised last. It gets more or fewer raises, of whichever size brings the pot nearest
to the real one.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple, cast

import numpy as np

from games.common.errors import UsageError
from games.poker.engine.betting import CALL, FOLD, FOLDS, Rules
from games.poker.real.hand import RealHand
from games.poker.real.lines import Line, Reading, odds_against, raises_of

_MOST_LINES = 32
_FAR_POTS = math.log(3)
_CLOSE_ODDS, _CLOSE_POTS = 0.05, math.log(1.45)
_FOR_NO_BET = 0.2  # the gap in odds that it counts as, if a line has none where there is one
_LIKE_ODDS = 0.03  # two all-ins that differ by less are the same move

_MOST_RAISES = 4  # in a round
# What a line's faults cost, beside the gap between the pots.
_FOR_ODDS, _FOR_A_RAISE = 8.0, 0.15


class Translation(NamedTuple):
    lines: list[Line]  # in the real hand's round, with its seat to act
    is_nearest: bool = False  # the tree could not follow move by move
    # These read a tiny bet as the check or call that ended the round, so only a call is left.
    ahead: Sequence[Line] = ()

    @property
    def all_lines(self) -> list[Line]:
        return [*self.lines, *self.ahead]

    @property
    def just_calls(self) -> float:
        """The share of the lines that are ahead."""
        return sum(one.chance for one in self.ahead) / sum(one.chance for one in self.all_lines)

    def is_close(self, real: RealHand) -> bool:
        """Whether the lines have about the real hand's odds, pot and depth."""
        lines, odds = self.all_lines, _odds(real)
        gaps = [_FOR_NO_BET] * len(lines)
        for place, line in enumerate(self.lines):
            if line.node.to_call or not real.to_call:
                gaps[place] = abs(_odds(line.node) - odds)
        node = max(self.lines, key=lambda line: line.chance).node
        return bool(
            not self.is_nearest
            and np.average(gaps, weights=[one.chance for one in lines]) <= _CLOSE_ODDS
            and max(_pot_gap(node, real), abs(_depth(node) - _depth(real))) <= _CLOSE_POTS
        )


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
        children += [line for line in lines if _is_ahead(line, before) and total == before.call]
        lines = sorted(children, key=lambda line: -line.chance)[:_MOST_LINES]
    lines, ahead = list(_in_step(lines, real)), [one for one in lines if _is_ahead(one, real)]
    gap = min((_pot_gap(line.node, real) for line in lines), default=math.inf)
    if gap > _FAR_POTS and (near := _nearest_line(root, real)) and _pot_gap(near.node, real) < gap:
        return Translation([near], True, ahead)
    if not lines:
        raise UsageError(f"in the player's game, nobody gets to bet in round {real.round + 1}")
    return Translation(lines, False, ahead)


def _is_ahead(line: Line, real: RealHand) -> bool:
    """Whether it has ended the real hand's round, by reading a bet there as none."""
    begun = len(real.start_of(real.round).moves)
    has_ended = line.node.is_over or line.node.round > real.round
    return has_ended and any(one.action == CALL and one.place >= begun for one in line.readings)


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
    passing = {CALL: 0.0} if CALL in node.offers and sizes else {}
    return [
        line.after(action)._replace(
            chance=line.chance * chance, readings=(*line.readings, Reading(place, size, action))
        )
        for action, chance in _neighbours(size, passing | sizes).items()
    ]


def _neighbours(size: float, sizes: dict[int, float]) -> dict[int, float]:
    below = [action for action, offered in sizes.items() if offered < size][-1:]
    above = [action for action, offered in sizes.items() if offered > size][:1]
    chance = pseudo_harmonic(size, sizes[below[0]], sizes[above[0]]) if below and above else 1
    return dict(zip(below + above, (chance, 1 - chance), strict=False))


def _nearest_line(root: Line, real: RealHand) -> Line | None:
    """None if the tree has no decision in the real hand's round."""
    line = root
    for round_ in range(real.round + 1):
        goal = real if round_ == real.round else real.start_of(round_ + 1)
        raisers = [
            before.seat
            for before, total in real.played
            if before.round == round_ and total > before.level
        ]
        costs = {
            near: _distance(near.node, goal) + _FOR_A_RAISE * abs(len(order) - len(raisers))
            for order in _raise_orders(raisers, goal)
            for near in _lines_with(line, order, goal)
        }
        if not costs:
            return None
        line = min(costs, key=costs.__getitem__)
    return line


def _distance(node: RealHand, real: RealHand) -> float:
    return _pot_gap(node, real) + _FOR_ODDS * abs(_odds(node) - _odds(real))


def _odds(real: RealHand) -> float:
    """The share of the pot that a call pays."""
    return real.to_call / (_stake(real) + 2 * real.to_call)


def _depth(real: RealHand) -> float:
    """How much the pot could still grow, as a natural logarithm."""
    behind = max(0, real.effective_stack - real.call)
    return math.log1p(2 * behind / (_stake(real) + 2 * real.to_call))


def _pot_gap(node: RealHand, real: RealHand) -> float:
    """How far apart their pots are, as a natural logarithm."""
    return abs(math.log(_stake(node) / _stake(real)))


def _stake(real: RealHand) -> int:
    """What the acting seat can win, less what it has yet to match."""
    beyond = sum(max(0, chips - real.stacks[real.seat]) for chips in real.committed)
    return max(1, real.pot - beyond - real.to_call)


def _raise_orders(raisers: list[int], goal: RealHand) -> list[list[int]]:
    """Who raises in turn: the last few that did, or they and some made up before them."""
    padded = list(raisers)
    while 0 < len(padded) < _MOST_RAISES:
        padded.insert(0, next(seat for seat in goal.live if seat != padded[0]))
    return [padded[len(padded) - count :] for count in range(min(len(padded), _MOST_RAISES) + 1)]


def _lines_with(line: Line, order: Sequence[int], goal: RealHand) -> Iterator[Line]:
    """All raises but the last have one size. Each line ends at the goal, or at its round."""
    round_, lines = line.node.round, [line]
    for place, raiser in enumerate(order):
        ready = [_until(one, raiser, order[place:], goal) for one in lines]
        options = [(one, raises_of(one.node)) for one in ready if one.node.round == round_]
        lines = [
            one.after(action)
            for one, raises in options
            for action in raises
            if place in (0, len(order) - 1) or action == _last_raise(one)
        ]
    for one in lines:
        if goal.round == round_:
            if (one := _until(one, goal.seat, [], goal)).is_in_step(goal):
                yield one
        elif (one := _until(one, None, [], goal)).node.round == goal.round:
            playing = (seat for seat in goal.live if not goal.is_all_in(seat))
            if not any(map(one.node.is_all_in, playing)):
                yield one


def _last_raise(line: Line) -> int:
    return next(action for action in reversed(line.actions) if action > CALL)


def _until(line: Line, seat: int | None, raisers: Sequence[int], goal: RealHand) -> Line:
    """On to that seat's turn, or to the round's end. Those who are really out fold if they can."""
    round_ = line.node.round
    while not (node := line.node).is_over and node.round == round_ and node.seat != seat:
        is_out = node.seat not in goal.live and node.seat not in raisers
        line = line.after(FOLD) if is_out and FOLD in node.offers else line.passively()
    return line
