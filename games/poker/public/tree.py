"""The public tree of heads-up poker as arrays: who bets what, where cards come, and how hands end.

The betting is the same on every board, so a deal has one child, which stands for all its cards.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from games.common.compiling import kernel
from games.game import Floats, Indices, Keys
from games.keys import group_keys
from games.poker.engine.betting import HAND, Hand, Rules, act, first_decision, legal_actions
from games.poker.engine.cards import count, lowest
from games.poker.engine.infosets import keys_of, without_cards
from games.poker.engine.showdown import heads_up_stakes
from games.poker.parameters import MAX_ACTIONS_IN_A_HAND
from games.tree import CannotEnumerateError

MAX_NODES = 2_000_000
DEAL, FOLDED, SHOWDOWN = 2, 3, 4  # kinds of node, after the two seats
_KIND, _ROUND, _PARENT, _ACTION, _CHILD, _CHILDREN, _VISIT, _FIELDS = range(8)
_TOO_MANY, _TOO_LONG = -1, -2


class FlatTree(NamedTuple):
    """What a walk needs of N nodes. They come round by round, parents first, siblings together."""

    kind: Indices  # [N] the seat that acts, or DEAL, FOLDED or SHOWDOWN
    child: Indices  # [N] the first
    children: Indices  # [N] how many
    row: Indices  # [N] of a decision's first action, among all the actions of its seat
    source: Indices  # [2, N] the node at which a seat's reach last changed, or the round began
    # [2, N] At an end, a hand is worth `stake` for each holding that it beats, less those that
    # beat it, `share` for each that it can meet, and `skew` for each that it does not tie with.
    stake: Floats
    share: Floats
    skew: Floats  # ICM alone puts a tie off the middle between a win and a loss


class TreePart(NamedTuple):
    """Nodes that are walked in one go: those from `first` up to `last`."""

    first: int
    last: int
    roots: Indices
    ends: Indices  # showdowns first
    deals: Indices  # that lead out of it, in the order of the next part's roots
    first_rows: tuple[int, int]  # by seat
    rows: tuple[int, int]  # how many


class PublicTree:
    def __init__(self, rules: Rules, most_nodes: int = MAX_NODES, root: Hand | None = None) -> None:
        """A larger tree is refused in well under a second. Rounds before the `root` are empty."""
        hands, nodes = np.empty(most_nodes, HAND), np.empty((most_nodes, _FIELDS), np.int64)
        hands[0] = first_decision(rules)[0] if root is None else root
        size = _grow(hands, nodes, rules)
        if size == _TOO_MANY:
            raise CannotEnumerateError(f"its betting alone has over {most_nodes:,} nodes")
        if size == _TOO_LONG:
            raise CannotEnumerateError(f"a hand could take over {MAX_ACTIONS_IN_A_HAND} actions")
        order = np.argsort(nodes[:size, _ROUND], kind="stable")
        place = np.argsort(order)
        kind, self.round, parent, self.action, child, children, visit = nodes[order].T.copy()
        self._hands, self.parent = hands[order], place[parent]
        self.longest_hand = int(self._hands["length"].max())

        depth_first = np.argsort(visit)
        self.decisions = depth_first[kind[depth_first] < DEAL]  # parents first
        own = np.where(kind == np.arange(2)[:, None], children, 0)
        row = np.where(kind, *(own.cumsum(axis=1) - own)[::-1])
        payoffs = _payoffs(self._hands, rules)
        self.flat = FlatTree(
            kind, place[child], children, row, _sources(kind, self.parent), *payoffs
        )
        edges = np.searchsorted(self.round, np.arange(rules["rounds"] + 1)).tolist()
        self.rounds = [self._part(*pair) for pair in pairwise(edges)]
        self.whole = self._part(0, size)

    @property
    def committed(self) -> Indices:
        """[N, 2] each seat's chips in the pot."""
        return self._hands["committed"][:, :2].astype(np.int64)

    def decisions_of(self, seat: int, round_: int | None = None) -> Indices:
        """Round by round, and depth first within a round."""
        own = self.decisions[self.flat.kind[self.decisions] == seat]
        if round_ is None:
            return own[np.argsort(self.round[own], kind="stable")]
        return own[self.round[own] == round_]

    def rows(self, decisions: Indices, actions: int) -> Indices:
        """[D, A] each action's row among those of its seat, or -1 if it is not legal."""
        legal = self._hands["legal"][decisions, None] >> np.arange(actions) & 1
        return np.where(legal, self.flat.row[decisions, None] + legal.cumsum(axis=1) - 1, -1)

    def keys(self, decisions: Indices, words: int) -> Keys:
        """[D, K] without cards."""
        return without_cards(keys_of(self._hands[decisions], words).view(np.uint64))

    def _part(self, first: int, last: int) -> TreePart:
        flat, nodes = self.flat, np.arange(first, last)
        kind, child = flat.kind[first:last], flat.child[first:last]
        own = [np.where(flat.kind == seat, flat.children, 0) for seat in (0, 1)]
        return TreePart(
            first,
            last,
            roots=nodes[(self.parent[nodes] < first) | (nodes == 0)],
            ends=np.concatenate([nodes[kind == SHOWDOWN], nodes[kind == FOLDED]]),
            deals=(deals := nodes[(kind == DEAL) & (child >= last)])[flat.child[deals].argsort()],
            first_rows=(int(own[0][:first].sum()), int(own[1][:first].sum())),
            rows=(int(own[0][first:last].sum()), int(own[1][first:last].sum())),
        )


@kernel
def _grow(hands: Hand, nodes: Indices, rules: Rules) -> int:
    """Depth first from `hands[0]`. Returns the number of nodes, if they fit."""
    nodes[0, _ROUND], nodes[0, _PARENT], nodes[0, _ACTION] = hands[0].round, 0, 0
    waiting, size, visits = np.zeros(16 * MAX_ACTIONS_IN_A_HAND, np.int64), 1, 0
    depth = 1
    while depth:
        depth -= 1
        node = waiting[depth]
        hand, round_ = hands[node], nodes[node, _ROUND]
        kind, actions = FOLDED if count(hand.live) == 1 else SHOWDOWN, 0
        if hand.pending and hand.round == round_:
            kind, actions = int(hand.seat), int(hand.legal)
        elif kind == SHOWDOWN and round_ + 1 < rules.rounds:
            kind, actions = DEAL, 1
        children = count(actions)
        if size + children > len(hands):
            return _TOO_MANY
        if kind < DEAL and hand.length == MAX_ACTIONS_IN_A_HAND:
            return _TOO_LONG
        nodes[node, _KIND], nodes[node, _VISIT] = kind, visits
        nodes[node, _CHILD], nodes[node, _CHILDREN] = size if children else 0, children
        for child in range(size, size + children):
            hands[child], action = hand, lowest(actions)
            if kind != DEAL:
                act(hands[child], rules, action)
                hands[child].legal = legal_actions(hands[child], rules)
            nodes[child, _ROUND], nodes[child, _PARENT] = round_ + (kind == DEAL), node
            nodes[child, _ACTION] = action
            waiting[depth + size + children - 1 - child] = child
            actions &= actions - 1
        size, depth, visits = size + children, depth + children, visits + 1
    return size


@kernel
def _sources(kind: Indices, parent: Indices) -> Indices:
    source = np.zeros((2, len(kind)), np.int64)
    for node in range(1, len(kind)):
        above = parent[node]
        for seat in range(2):
            changes = kind[above] == seat or kind[above] == DEAL
            source[seat, node] = node if changes else source[seat, above]
    return source


def _payoffs(hands: Hand, rules: Rules) -> Floats:
    """[3, 2, N] Few of the nodes differ in what they pay."""
    called = hands["committed"][:, :2].min(axis=1).astype(np.int64)
    kinds = group_keys(
        (called << 3 | hands["live"] << 1 | (hands["round"] > 0))[:, None].view("u8")
    )
    return _stakes(hands[kinds.first_row], rules).take(kinds.of_row, axis=2)


@kernel
def _stakes(hands: Hand, rules: Rules) -> Floats:
    stakes = np.empty((3, 2, len(hands)), np.float32)
    for row in range(len(hands)):
        for seat in range(2):
            for part, value in enumerate(heads_up_stakes(hands[row], rules, seat)):
                stakes[part, seat, row] = value
    return stakes
