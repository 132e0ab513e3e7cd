"""The line of a tree that is most like a real hand which it cannot follow move by move.

Each round keeps who folded and who raised last. It gets more or fewer raises, of whichever size
brings the pot nearest to the real one.
"""

from collections.abc import Iterator, Sequence

from games.poker.engine.betting import CALL, FOLD
from games.poker.real.hand import RealHand
from games.poker.real.lines import Line, odds_gap, pot_gap, raises_of

_MOST_RAISES = 4  # in a round
# What a line's faults cost, beside the gap between the pots.
_FOR_ODDS, _FOR_A_RAISE = 8.0, 0.15


def nearest_line(root: Line, real: RealHand) -> Line | None:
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
    return pot_gap(node, real) + _FOR_ODDS * odds_gap(node, real)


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
