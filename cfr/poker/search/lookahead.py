"""The tree that a search solves: the rest of a real hand, between the two seats that are in it."""

from contextlib import suppress

from games.poker.engine.betting import FIRST_RAISE, Rules, legal_actions
from games.poker.public.tree import MAX_NODES, PublicTree
from games.poker.real.hand import RealHand
from games.poker.real.heads_up import heads_up, keep_one_size
from games.tree import CannotEnumerateError

# The raises in a round are capped at the first of these that keeps the tree within its nodes.
_RIVER_CAPS, _RIVER_NODES = (100, 4, 3, 2), 3000
_TURN_CAPS, _TURN_NODES = (4, 3, 2), 500  # as its river is solved for every card


def seats_of(real: RealHand) -> list[int]:
    """The real seat of each of the tree's two. Its seat 1 acts first in a round."""
    return real.live if len(real.stacks) == 2 else real.live[::-1]


def lookahead(real: RealHand, extra: int | None) -> PublicTree:
    """With the player's menu. `extra` is a raise beside it, at the first decision alone."""
    rules, root = heads_up(real, seats_of(real))
    # The extra raise takes a size that no menu offers.
    slot = int(rules["sizes"])
    rules["sizes"] = rules["fractions"] = slot + 1
    rules["size"][slot] = real.size_of(extra or real.level)
    is_last = real.round + 1 == rules["rounds"]
    if not is_last:
        _thin_out(rules, real.round)
    caps, nodes = (_RIVER_CAPS, _RIVER_NODES) if is_last else (_TURN_CAPS, _TURN_NODES)

    def grown(cap: int, most_nodes: int) -> PublicTree:
        rules["cap"] = min(real.rules["cap"], max(cap, int(root["bets"]) + 2))
        root["legal"] = legal_actions(root, rules) | bool(extra) << FIRST_RAISE + slot
        return PublicTree(rules, most_nodes, root)

    for cap in caps[:-1]:
        with suppress(CannotEnumerateError):
            return grown(cap, nodes)
    return grown(caps[-1], MAX_NODES)


def _thin_out(rules: Rules, turn: int) -> None:
    """One size to raise on the turn and to bet on the river, where a raise is all-in if it can be.

    The river is solved again with the whole menu when it comes.
    """
    for round_, raising in ((turn, True), (turn + 1, False), (turn + 1, True)):
        keep_one_size(rules, round_, raising)
    if rules["all_in"] and not rules["pot_limit"]:
        rules["offered"][turn + 1, :, 1] = 0
