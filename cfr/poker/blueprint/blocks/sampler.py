"""The `block` sampler: a few boards with many hands each, on a random part of the betting tree.

One board is one traversal. A block has N hands, and its D decisions have R actions, the rows.
"""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cfr.poker.blueprint.blocks.dealing import Block, BlockDealer
from cfr.poker.blueprint.blocks.lines import Lines, Subtree, sample_subtree
from cfr.poker.blueprint.blocks.towers import SplitRows
from cfr.poker.blueprint.blocks.walk import ascend, descend
from cfr.poker.blueprint.settings import MAX_DECISIONS, BlockSettings
from cfr.regret_matching import play_rows
from cfr.samplers.sampler import BaseSampler, State
from games.common.lanes import aligned, padded
from games.game import Doubles, Floats, Game, Indices
from games.poker.game import Poker, require_heads_up
from games.size import Footprint

_LARGEST_DRAW = 3  # times the mean of their rows
_MOST_TABULATED = 250_000  # decisions
_BYTES_A_NODE = 200  # of the tree and its lines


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


class Arrays(NamedTuple):
    """[R, N], with one more row for a reach, as `block_walk` has them."""

    outputs: Floats
    strategy: Floats
    regrets: Floats
    response: Floats
    reach: Floats
    response_reach: Floats


class Walked(NamedTuple):
    means: Doubles  # [R + 1] of `reach`
    sizes: Doubles  # [D] what a decision's regrets are in proportion to


class BlockSampler(BaseSampler[BlockSettings]):
    game: Poker
    rows: SplitRows

    def __init__(self, game: Game, settings: BlockSettings) -> None:
        super().__init__(require_heads_up(game, "sampler=block"), settings)
        tree = self.game.require_tree(MAX_DECISIONS, "sampler=block", "sampler=external")
        self.tree, self.rows = tree, SplitRows(game)
        self.lines = Lines(tree, settings.breadth, settings.whole_last_round)
        self._dealer = BlockDealer(self.game, padded(settings.hands), settings.runouts)
        self.hands = settings.boards * padded(settings.hands)
        self._room = np.empty((0, 0, 0), np.float32)
        # Between the pots after a fold and after a call.
        least, most = np.sort(tree.committed, axis=1).T.clip(self.game.parameters.big_blind)
        self._pots = 2 * np.sqrt(least * most)

    def draw(self, rng: np.random.Generator) -> Draw:
        """The subtree does not depend on the cards, so all the boards share it."""
        tree, flat, lines = self.tree, self.tree.flat, self.lines
        subtree = sample_subtree(flat, tree.round, tree.parent, lines.chances, rng)
        places = subtree.decisions
        nodes = subtree.nodes[places]
        seats, counts = flat.kind[nodes], flat.children[nodes]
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
        first_less_row = flat.child[nodes] - subtree.first_row[places]
        children = first_less_row[deciding] + np.arange(len(deciding))
        block = self._dealer.deal(self.settings.boards, rng)
        return Draw(block, subtree, decisions, deciding, children)

    def betting(self, nodes: Indices) -> Floats:
        """[D, F'] their features. A table is faster, but a large tree's would take gigabytes."""
        if len(self.tree.decisions) > _MOST_TABULATED:
            return self._betting_features(nodes)
        table, row_of = self._betting_table
        return table[row_of[nodes]]

    @cached_property
    def _betting_table(self) -> tuple[Floats, Indices]:
        row_of = np.zeros_like(self.tree.parent)
        row_of[self.tree.decisions] = np.arange(len(self.tree.decisions))
        return self._betting_features(self.tree.decisions), row_of

    def _betting_features(self, nodes: Indices) -> Floats:
        return self.rows.decision_features(self.tree.keys(nodes, self.game.key_words))

    def arrays(self, draw: Draw) -> Arrays:
        """Their memory is kept from draw to draw, as fresh memory is slow."""
        rows = len(draw.children)
        if self._room.shape[1] <= rows:
            shape = len(Arrays._fields), 2 * rows, self.hands
            self._room = aligned(math.prod(shape)).reshape(shape)
        return Arrays(*self._room[:4, :rows], *self._room[4:, : rows + 1])

    def walk(self, draw: Draw, arrays: Arrays, tremble: float) -> Walked:
        """From `arrays.strategy`, fill the rest."""
        decisions, strategy = draw.decisions, arrays.strategy
        means = self._walk(draw, strategy, arrays.reach, arrays, tremble)
        self.lines.record(draw.children, means[:-1] / means[decisions.own_row[draw.deciding]])
        sizes = decisions.pots * (means[decisions.other_row] + decisions.other_usual) / 2
        if self.settings.response:
            self._respond(draw, arrays, self.settings.response / sizes)
            self._face_response(draw, arrays, tremble)
        return Walked(means, sizes)

    def _face_response(self, draw: Draw, arrays: Arrays, tremble: float) -> None:
        """A strong response gains from the luck of the hands too, which misleads earlier rounds."""
        share = np.float32(self.settings.early_response)
        mixed = draw.subtree.round_rows[self.rows.rounds - 1] if share < 1 else 0
        early = arrays.regrets[:mixed]
        against_network = (1 - share) * early
        self._walk(draw, arrays.response, arrays.response_reach, arrays, tremble)
        early *= share
        early += against_network

    def _walk(
        self, draw: Draw, opposing: Floats, reach: Floats, arrays: Arrays, tremble: float
    ) -> Doubles:
        """Each seat's regrets, if the other plays `opposing`."""
        tree, block, share = self.tree, draw.block, np.float32(tremble)
        means = descend(tree.flat, draw.subtree, opposing, share, reach)
        played = arrays.strategy, share, reach, arrays.regrets
        ascend(tree.flat, tree.round, draw.subtree, block.meets, block.wins, *played)
        return means

    def _respond(self, draw: Draw, arrays: Arrays, rates: Doubles) -> None:
        """One step up the regrets on these very boards, where no card is still to come.

        A network cannot tell all boards apart, so an opponent who is a network too would leave
        the errors on single boards unpunished.
        """
        first, response = draw.subtree.round_rows[self.rows.rounds - 1], arrays.response
        deciding, late = draw.deciding[first:], response[first:]
        response[:first] = arrays.strategy[:first]
        np.multiply(arrays.regrets[first:], rates.astype(np.float32)[deciding, None], out=late)
        late += arrays.strategy[first:]
        play_rows(late, draw.decisions.counts[np.unique(deciding)], False, late)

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
        rows = chances[tree.decisions] @ tree.flat.children[tree.decisions]
        room = 2 * _LARGEST_DRAW * rows  # `arrays` keeps twice what a draw needs
        return 4 * len(Arrays._fields) * room * self.hands + _BYTES_A_NODE * len(chances)
