"""The `block` sampler: a few boards with many hands each, on a random part of the betting tree.

One board is one traversal. A block has N hands, and its D decisions have R actions, the rows.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from cfr.samplers.block.lines import Lines
from cfr.samplers.block.settings import BlockSettings
from cfr.samplers.sampler import BaseSampler, State
from games.errors import UsageError
from games.game import Doubles, Floats, Game, Indices, SplitRows
from games.lanes import padded
from games.poker.game import Poker, require_heads_up
from games.poker.public.block_walk import ascend, descend
from games.poker.public.blocks import Block, BlockDealer
from games.poker.public.subtree import Subtree, sample_subtree
from games.size import Footprint

MAX_DECISIONS = 250_000
_ARRAYS_A_STEP = 4  # of [R, N]: the outputs, the strategy, the reach and the regrets


class Decisions(NamedTuple):
    """[D] in the order of their rows."""

    nodes: Indices
    seats: Indices
    counts: Indices  # of rows
    own_row: Indices  # of the reach that the acting seat brings, or -1
    other_row: Indices
    chances: Doubles  # to be in the block
    own_usual: Doubles  # the mean reach of late
    other_usual: Doubles
    pots: Doubles  # in chips


class Draw(NamedTuple):
    block: Block
    subtree: Subtree
    decisions: Decisions
    deciding: Indices  # [R] each row's decision
    children: Indices  # [R] the node that each row leads to


class BlockSampler(BaseSampler[BlockSettings]):
    game: Poker
    rows: SplitRows

    def __init__(self, game: Game, settings: BlockSettings) -> None:
        super().__init__(require_heads_up(game, "sampler=block"), settings)
        if not (tree := self.game.tree_within(MAX_DECISIONS)):
            raise UsageError(
                f"sampler=block takes up to {MAX_DECISIONS:,} betting decisions, and this game has"
                " more. Set sampler=external, or a lower game.cap"
            )
        self.tree, self.rows, self.lines = tree, game.split_rows(), Lines(tree, settings.breadth)
        self._dealer = BlockDealer(self.game, padded(settings.hands), settings.runouts)
        self.hands = settings.boards * padded(settings.hands)
        # Between the pots after a fold and after a call.
        least, most = np.sort(tree.committed, axis=1).T.clip(self.game.parameters.big_blind)
        self._pots = 2 * np.sqrt(least * most)

    def draw(self, rng: np.random.Generator) -> Draw:
        """The subtree does not depend on the cards, so all the boards share it."""
        tree, links, lines = self.tree, self.tree.links, self.lines
        subtree = sample_subtree(links, tree.round, tree.parent, lines.chances, rng)
        places = subtree.decisions
        nodes = subtree.nodes[places]
        seats, counts = links.kind[nodes], links.children[nodes]
        decisions = Decisions(
            nodes,
            seats,
            counts,
            own_row=subtree.source[seats, places],
            other_row=subtree.source[1 - seats, places],
            chances=lines.chances[nodes],
            own_usual=lines.usual[seats, nodes],
            other_usual=lines.usual[1 - seats, nodes],
            pots=self._pots[nodes],
        )
        deciding = np.arange(len(nodes)).repeat(counts)
        first_less_row = links.child[nodes] - subtree.first_row[places]
        children = first_less_row[deciding] + np.arange(len(deciding))
        block = self._dealer.deal(self.settings.boards, rng)
        return Draw(block, subtree, decisions, deciding, children)

    def walk(
        self, draw: Draw, strategy: Floats, tremble: float, reach: Floats, regrets: Floats
    ) -> Doubles:
        """Fill `reach` and `regrets`, as `block_walk` has them. Returns each row's mean reach."""
        links, block = self.tree.links, draw.block
        means = descend(links, draw.subtree, strategy, np.float32(tremble), reach)
        played = strategy, np.float32(tremble), reach
        ascend(links, self.tree.round, draw.subtree, block.meets, block.wins, *played, regrets)
        self.lines.record(draw.children, means[:-1] / means[draw.decisions.own_row[draw.deciding]])
        return means

    def save(self, player: int) -> State:
        return {"frequencies": self.lines.frequencies}

    def restore(self, player: int, state: State) -> None:
        self.lines.frequencies[:] = state["frequencies"]

    @cached_property
    def footprint(self) -> Footprint:
        """No row is kept."""
        return Footprint(0, 0, [])

    def working_bytes(self, traversals: float, row_bytes: float) -> float:
        tree, chances = self.tree, self.lines.chances
        rows = chances[tree.decisions] @ tree.links.children[tree.decisions]
        return 4 * (2 * _ARRAYS_A_STEP * rows * self.hands + len(chances) * self.rows.feature_size)
