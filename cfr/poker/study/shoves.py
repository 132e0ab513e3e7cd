"""Judging a short stack's all-in, or the answer to one, by a quick solve of push or fold."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from cfr.poker.solver.push_fold.sampling import PushFoldTree, kind_of
from cfr.poker.solver.push_fold.solver import PushFoldSolver
from cfr.poker.study.critic import INTERVALS, OWN_MOVE, RARE_MOVE, Verdict
from games.game import Doubles
from games.poker.engine.betting import FOLDS
from games.poker.engine.cards import deck_of
from games.poker.notation.moves import big_blind_of
from games.poker.real.hand import RealHand

SHORT_STACK = 15  # in big blinds, after the ante
_ITERATIONS, _TRIES, _VALUING_TRIES = 80, 16, 160_000
_LEAST_CALL = 5  # in big blinds, with chips behind; after a smaller one the later rounds decide
# Of the chips at stake, for one hand. A call's value is far more sensitive to the other's range.
_SHOVE_ERROR, _CALL_ERROR = 0.04, 0.08
_OPEN_ERROR = 0.1  # of the pot, where the betting could go on
_KEPT = 1024
_ASSUMED = "Everyone is taken to go all-in or fold, as in an equilibrium."
_OPEN = "Two deeper stacks could bet on, which the solve leaves out, so its margin is wider."


class Shove(NamedTuple):
    """A decision between a fold and going in."""

    root: RealHand  # where the first seat went in, with no stack deeper than matters
    entered: tuple[int, ...]
    move: int  # that goes in
    stake: int  # what that puts in


def shove_at(real: RealHand, made: int) -> Shove | None:
    """None unless the hand so far, and the move that was made, are push or fold for few blinds."""
    blind, ante = big_blind_of(real.rules), int(real.rules["ante"])
    if real.round or real.rules["posted"][2:].max() > ante:  # who posted out of turn could check
        return None
    entries = [(before, total) for before, total in real.played if total != FOLDS]
    opener, opened = entries[0] if entries else (real, real.effective_stack)
    short = SHORT_STACK * blind + ante
    just_calls = entries and (made == real.call or real.effective_stack > short)
    move = real.stacks[real.seat] if real.may_raise and not just_calls else real.call
    stake = min(move, real.effective_stack)
    is_short = max(stake, opener.effective_stack) <= short
    is_decisive = stake == real.effective_stack or stake >= _LEAST_CALL * blind
    is_in_or_out = made == FOLDS or min(made, real.effective_stack) == stake
    others_are_in = opened >= opener.effective_stack and all(
        then.seat != real.seat and total >= min(stake, then.effective_stack)
        for then, total in entries
    )
    has_choice = real.committed[real.seat] < min(real.level, stake)
    if not (is_short and is_decisive and is_in_or_out and others_are_in and has_choice):
        return None
    rules = real.rules.copy()
    rules["stacks"] = rules["stacks"].clip(max=max(stake, opener.effective_stack, opener.level))
    entered = tuple(before.seat for before, _ in entries)
    return Shove(RealHand(rules, opener.hands), entered, move if made == FOLDS else made, stake)


def shove_verdict(shove: Shove, real: RealHand, hole: int, made: int) -> Verdict:
    goes_in, gain, ci95 = _solved(shove.root, shove.entered, real.seat)[:, kind_of(hole)].tolist()
    is_open = sum(real.stacks[seat] > max(shove.stake, real.level) for seat in real.live) > 1
    margin = INTERVALS * ci95 + (_CALL_ERROR if shove.entered else _SHOVE_ERROR) * shove.stake
    margin += _OPEN_ERROR * min(real.pot_after_call, len(real.live) * shove.stake) * is_open
    lost, share = (gain, 1 - goes_in) if made == FOLDS else (-gain, goes_in)
    is_own = share >= OWN_MOVE
    is_loss = lost > margin and not is_own
    return Verdict(
        moves=[FOLDS, shove.move],
        strategy=np.array([1 - goes_in, goes_in]),
        values=np.array([[0, 0], [gain, margin]]),
        lost=lost if is_loss else 0,
        ci95=margin if is_loss else 0,
        is_judged=is_loss or lost <= (margin if is_own else -margin),
        is_rare=share < RARE_MOVE,
        notes=[_ASSUMED] + [_OPEN] * is_open,
    )


@lru_cache(_KEPT)
def _solved(root: RealHand, entered: tuple[int, ...], seat: int) -> Doubles:
    """[3, KINDS] how often the seat goes in, what that gains, and its interval."""
    solver = PushFoldSolver(tree := PushFoldTree(root, np.array(deck_of(13, 4))), _TRIES)
    for _ in range(_ITERATIONS):
        solver.iterate()
    node = tree.node_after(entered, seat)
    return np.array([solver.strategy[node], *solver.gains_at(node, _VALUING_TRIES)])
