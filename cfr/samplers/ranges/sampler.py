"""The `range` sampler: sample boards and holdings, and walk the whole betting tree for all at once.

One board is one traversal. There are B boards, with H holdings a seat on each.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

from cfr.samplers.ranges.settings import RangeSettings
from cfr.samplers.sampler import Sampler, Sink, State, Walk
from games.errors import UsageError
from games.game import Game
from games.poker.game import Poker, require_heads_up
from games.poker.public.nodes import MAX_DECISIONS, Node, betting_decisions
from games.poker.public.ranges import Ranges, deal_boards
from games.size import Footprint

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
        self.nodes = betting_decisions(game)
        if len(self.nodes) > MAX_DECISIONS:
            raise UsageError(
                f"sampler=range walks every betting node, and this game has over {MAX_DECISIONS:,}."
                " Set sampler=external, or a lower game.cap"
            )
        rules = self.game.parameters
        cards, held = len(self.game.deck) - sum(rules.board), rules.hole_cards
        holdings = math.comb(cards, held)  # that a board leaves possible
        self.hands = min(settings.hands, holdings)
        self.compatible = math.comb(cards - held, held) / holdings  # the share that one can meet
        self._usual: dict[Node, float] = {}

    def deal(self, walk: Walk) -> Iterator[Ranges]:
        """The walk's boards with their holdings, a frontier at a time."""
        limit, rng = max(1, self.settings.frontier // self.hands), walk.rng
        for start in range(0, walk.traversals, limit):
            boards = deal_boards(self.game, rng.random(min(limit, walk.traversals - start)))
            yield Ranges.sample(self.game, boards, self.hands, rng.random((2, len(boards))))

    def usual_reach(self, node: Node, reach: float) -> float:
        usual = self._usual.get(node, reach)
        self._usual[node] = max(usual + _RECENCY * (reach - usual), _LEAST_REACH)
        return self._usual[node]

    def sample_strategy(self, walk: Walk, strategies: Sink) -> None:
        """A board stands for as many episodes as it has hands, which together weigh one."""
        hands = self.settings.hands
        episodes = replace(walk, traversals=walk.traversals * hands)
        super().sample_strategy(episodes, lambda rows: strategies(rows.scaled(1 / hands)))
        walk.decisions = episodes.decisions

    def save(self, player: int) -> State:
        """By decision, with 0 for one that has not been walked."""
        return {"usual_reach": np.array([self._usual.get(node, 0.0) for node in self.nodes])}

    def restore(self, player: int, state: State) -> None:
        by_node = zip(self.nodes, state["usual_reach"].tolist(), strict=True)
        self._usual = {node: usual for node, usual in by_node if usual}

    @cached_property
    def footprint(self) -> Footprint:
        rows = len(self.nodes) / 2 * self.hands
        return Footprint(rows, rows, [])
