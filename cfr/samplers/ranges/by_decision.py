"""The `range` sampler: sample boards and holdings, and walk the whole betting tree for all at once.

B boards, with H holdings a seat on each.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice

import numpy as np

from cfr.samplers.sampler import Profile, Sink
from cfr.samples import Samples
from cfr.settings import SamplerSettings
from games.errors import UsageError
from games.game import Doubles, Floats, Game, Keys
from games.keys import group_keys
from games.poker.game import require_heads_up
from games.poker.public.nodes import Node
from games.poker.public.ranges import Ranges, deal_boards

MAX_DECISIONS = 10_000
_RECENCY = 0.1  # the newest walk's share in a node's usual reach
_LEAST_REACH = 1e-6


class BettingTree:
    """The tree, and the opponent's usual reach at each node, which outlives an iteration.

    A regret is stored divided by that reach. Rare nodes then have targets as large as common ones,
    while an iteration in which the opponent seldom came still counts for little, as CFR has it.
    """

    def __init__(self, game: Game) -> None:
        self.game = require_heads_up(game, "sampler=range")
        self.root = Node(self.game)
        self.decisions = list(islice(self.root.decisions(), MAX_DECISIONS + 1))
        if len(self.decisions) > MAX_DECISIONS:
            raise UsageError(
                f"sampler=range walks every betting node, and this game has over {MAX_DECISIONS:,}."
                " Set sampler=external, or a lower game.cap"
            )
        rules = self.game.parameters
        cards, held = len(self.game.deck) - sum(rules.board), rules.hole_cards
        self.holdings = math.comb(cards, held)  # that a board leaves possible
        self.compatible = math.comb(cards - held, held) / self.holdings
        self._usual: dict[Node, float] = {}

    def deal(
        self, count: int, settings: SamplerSettings, rng: np.random.Generator
    ) -> Iterator[Ranges]:
        """So many boards with their holdings, a frontier at a time."""
        hands = min(settings.hands, self.holdings)
        limit = max(1, settings.frontier // hands)
        for start in range(0, count, limit):
            boards = deal_boards(self.game, rng.random(min(limit, count - start)))
            yield Ranges.sample(self.game, boards, hands, rng.random((2, len(boards))))

    def usual_reach(self, node: Node, reach: float) -> float:
        usual = self._usual.get(node, reach)
        self._usual[node] = max(usual + _RECENCY * (reach - usual), _LEAST_REACH)
        return self._usual[node]

    def save(self) -> Doubles:
        """By decision, with 0 for one that has not been walked."""
        return np.array([self._usual.get(node, 0.0) for node in self.decisions])

    def restore(self, saved: Doubles) -> None:
        by_node = zip(self.decisions, saved.tolist(), strict=True)
        self._usual = {node: usual for node, usual in by_node if usual}


@dataclass
class RangeTraversal:
    """As `Traversal`, with one board as one traversal."""

    tree: BettingTree
    settings: SamplerSettings
    profile: Profile
    traverser: int
    rng: np.random.Generator
    decisions: int = 0
    _ranges: Ranges = field(init=False)

    def sample_regrets(self, count: int, advantages: Sink, opponent: Sink | None = None) -> None:
        for ranges in self.tree.deal(count, self.settings, self.rng):
            self._ranges, reach = ranges, np.ones(ranges.columns[0].shape, np.float32)
            self._values(self.tree.root, reach, advantages, opponent)

    def _values(self, node: Node, reach: Floats, advantages: Sink, opponent: Sink | None) -> Floats:
        """[B, H] the traverser's counterfactual values, given the other seat's `reach`."""
        hands = reach.shape[1]
        if node.done:
            payoffs = node.payoffs(self.traverser, *self._ranges.against(self.traverser, reach))
            return payoffs / np.float32(hands * self.tree.compatible)
        keys = self._ranges.keys(node)
        if node.seat != self.traverser:
            rows = np.flatnonzero(reach)
            self.decisions += len(rows)
            keys, weights = keys.take(rows, axis=0), reach.take(rows)
            played = self._strategy(node, keys)
            if opponent:
                opponent(Samples(keys, played, weights / hands))
            values = np.zeros_like(reach)
            for action, child in node.children.items():
                below = np.zeros_like(reach)
                below.put(rows, weights * played[:, action])
                values += self._values(child, below, advantages, opponent)
            return values

        self.decisions += len(keys)
        strategy = self._strategy(node, keys)
        regrets = np.zeros_like(strategy)
        for action, child in node.children.items():
            regrets[:, action] = self._values(child, reach, advantages, opponent).ravel()
        values = np.einsum("na,na->n", strategy, regrets)
        usual = self.tree.usual_reach(node, float(reach.mean()))
        for action in node.children:
            regrets[:, action] = (regrets[:, action] - values) / usual
        advantages(Samples(keys, regrets, np.full(len(keys), usual / hands, np.float32)))
        return values.reshape(reach.shape)

    def _strategy(self, node: Node, keys: Keys) -> Floats:
        if node.round:
            return self.profile(keys)
        infosets = group_keys(keys)  # before the board, they repeat many times
        return self.profile(infosets.keys)[infosets.of_row]
