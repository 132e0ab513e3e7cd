"""Playing batches of real hands on, each beside a hand of the trained tree that stands for it.

Where the tree's hand has no decision for the seat that is really to act, that seat checks or calls.
"""

import numpy as np

from games.common.compiling import kernel
from games.game import Doubles, Indices, Mask
from games.poker.engine.betting import CALL, Hand, Rules, act, legal_actions, move, total_after
from games.poker.engine.cards import lowest
from games.poker.engine.showdown import settle
from games.poker.real.lines import counterpart

_RUNOUTS = 16  # of an all-in, which takes most of its luck out


@kernel
def keep_in_step(hands: Hand, rules: Rules, shadows: Hand, trained: Rules, rows: Indices) -> Mask:
    """Move on to each row's next decision in both hands, and tell which rows have one."""
    has_one = np.empty(len(rows), np.bool_)
    for place, row in enumerate(rows):
        hand, shadow = hands[row], shadows[row]
        while hand.pending:
            while shadow.pending and hand.committed[shadow.seat] == rules.stacks[shadow.seat]:
                act(shadow, trained, lowest(legal_actions(shadow, trained) >> CALL << CALL))
            if shadow.pending and shadow.seat == hand.seat and shadow.round == hand.round:
                break
            move(hand, rules, total_after(hand, rules, CALL))
        shadow.legal, has_one[place] = legal_actions(shadow, trained), hand.pending != 0
    return has_one


@kernel
def take_actions(
    hands: Hand, rules: Rules, shadows: Hand, trained: Rules, rows: Indices, actions: Indices
) -> None:
    """The tree's actions. A raise that the real hand does not allow is a call in both."""
    for place, row in enumerate(rows):
        hand, shadow = hands[row], shadows[row]
        made = counterpart(actions[place], shadow, trained, hand, rules)
        move(hand, rules, total_after(hand, rules, made))
        act(shadow, trained, CALL if made == CALL and shadow.legal >> CALL & 1 else actions[place])


@kernel
def payoffs(hands: Hand, rules: Rules, deck: Indices, seat: int, draws: Doubles) -> Doubles:
    found, won = np.empty(len(hands)), np.empty(rules.players)
    ranks = np.empty(rules.players, np.int64)
    for row in range(len(hands)):
        settle(hands[row], rules, deck, _RUNOUTS, draws[row], ranks, won)
        found[row] = won[seat]
    return found
