"""The `range` sampler: sample boards and holdings, and walk the whole betting tree for all at once.

One board is one traversal. There are B boards, with H holdings a seat on each.
Plays and results are [B * H, W], and `columns` gives the place among the W of each row of the tree.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cfr.poker.blueprint.settings import RangeSettings
from cfr.poker.walks.deals import Ranges, deal_boards
from cfr.poker.walks.ends import Hands, value_ends
from cfr.poker.walks.passes import PLAYED, StrategyTable, ascend, descend
from cfr.samplers.sampler import Sampler, Sink, State, Walk
from games.common.compiling import kernel
from games.common.lanes import aligned, padded
from games.game import Doubles, Floats, Game, Indices
from games.poker.game import Poker, require_heads_up
from games.poker.public.tree import FlatTree, TreePart
from games.size import Footprint

MAX_DECISIONS = 10_000
_RECENCY = 0.1  # the newest walk's share in a node's usual reach
_LEAST_REACH = 1e-6


class RangeSampler(Sampler[RangeSettings]):
    """What both ways to walk share: the deals, and the opponent's usual reach at each node.

    A regret is stored divided by that reach. Rare nodes then have targets as large as common ones,
    while an iteration in which the opponent seldom came still counts for little, as CFR has it.
    """

    game: Poker

    def __init__(self, game: Game, settings: RangeSettings) -> None:
        super().__init__(require_heads_up(game, "sampler=range"), settings)
        tree = self.game.require_tree(MAX_DECISIONS, "sampler=range", "sampler=external")
        self.tree, rules = tree, self.game.parameters
        self.decisions = [tree.decisions_of(seat) for seat in (0, 1)]
        # By seat, [D, A]
        self.action_rows = [tree.rows(own, game.actions) for own in self.decisions]
        cards, held = len(self.game.deck) - sum(rules.board), rules.hole_cards
        holdings = math.comb(cards, held)  # that a board leaves possible
        self.hands = min(settings.hands, holdings)
        self.compatible = math.comb(cards - held, held) / holdings  # the share that one can meet
        self._usual = np.zeros(len(tree.round))  # by node, and 0 until it is walked

    def deal(self, walk: Walk) -> Iterator[Ranges]:
        """The walk's boards with their holdings, a frontier at a time."""
        limit, rng = max(1, self.settings.frontier // self.hands), walk.rng
        for start in range(0, walk.traversals, limit):
            boards = deal_boards(self.game, rng.random(min(limit, walk.traversals - start)))
            yield Ranges.sample(self.game, boards, self.hands, rng.random((2, len(boards))))

    def usual_reach(self, seat: int, reach: Floats) -> Doubles:
        """[D] at the seat's decisions, given the opponent's mean reach at each node."""
        own = self.decisions[seat]
        usual = np.where(self._usual[own], self._usual[own], reach[own])
        self._usual[own] = np.maximum(usual + _RECENCY * (reach[own] - usual), _LEAST_REACH)
        return self._usual[own]

    def sample_strategy(self, walk: Walk, strategies: Sink) -> None:
        """A board stands for as many episodes as it has hands, which together weigh one."""
        hands = self.settings.hands
        episodes = replace(walk, traversals=walk.traversals * hands)
        super().sample_strategy(episodes, lambda rows: strategies(rows.scaled(1 / hands)))
        walk.decisions = episodes.decisions

    def save(self, player: int) -> State:
        """By decision, with 0 for one that has not been walked."""
        return {"usual_reach": self._usual[self.tree.decisions]}

    def restore(self, player: int, state: State) -> None:
        self._usual[self.tree.decisions] = state["usual_reach"]

    @cached_property
    def footprint(self) -> Footprint:
        rows = len(self.tree.decisions) / 2 * self.hands
        return Footprint(rows, rows / 2, [])  # the opponent's hands go only where it takes them

    @property
    def merges_rows(self) -> bool:
        return False


class Seat(NamedTuple):
    holdings: Indices  # [B, H] in the order of `sorted_holdings`
    ranks: Indices
    play: Floats
    columns: Indices


@kernel
def sampled_regrets(
    flat: FlatTree, part: TreePart, seat: int, own: Seat, other: Seat
) -> tuple[Floats, Floats, Floats]:
    """The seat's regrets, the other's reach after each of its actions, and its mean at each node.

    Regrets are summed over the other's holdings.
    """
    (boards, hands), nodes = own.holdings.shape, part.last
    width, twins = padded(hands), np.arange(hands)
    regrets, plans = np.zeros_like(own.play), np.zeros_like(other.play)
    mean_reach = np.zeros(nodes, np.float32)
    reach, values = aligned(nodes * width), aligned(nodes * width)
    table = np.zeros(max(part.rows) * width, np.float32)
    play = StrategyTable(table, False, table[:0], 1.0, 1.0, 1.0, False)
    for hand in range(width):
        reach[hand] = hand < hands
    for board in range(boards):
        first = board * hands
        _fill(table, other, first, hands)
        descend(flat, part, 1 - seat, play, 0, width, reach)
        mine = Hands(own.holdings[board], own.ranks[board], twins)
        theirs = Hands(other.holdings[board], other.ranks[board], twins)
        value_ends(flat, part, seat, mine, theirs, reach, values)
        _fill(table, own, first, hands)
        ascend(flat, part, seat, PLAYED, play, 0, width, values)
        for node in range(nodes):
            if flat.kind[node] == seat:
                start = flat.source[1 - seat, node] * width
                mean_reach[node] += reach[start : start + hands].sum() / (boards * hands)
            for action in range(flat.children[node] if flat.kind[node] < 2 else 0):
                row, below = flat.row[node] + action, (flat.child[node] + action) * width
                if flat.kind[node] == seat:
                    for hand in range(hands):
                        gain = values[below + hand] - values[node * width + hand]
                        regrets[first + hand, own.columns[row]] = gain
                else:
                    for hand in range(hands):
                        plans[first + hand, other.columns[row]] = reach[below + hand]
    return regrets, plans, mean_reach


@kernel
def _fill(table: Floats, seat: Seat, first: int, hands: int) -> None:
    for row, column in enumerate(seat.columns):
        target = table[row * padded(hands) :]
        for hand in range(hands):
            target[hand] = seat.play[first + hand, column]
