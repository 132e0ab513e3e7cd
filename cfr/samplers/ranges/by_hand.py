"""The `range` sampler for networks with heads, whose rows hold all of a hand's decisions."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from cfr.samplers.ranges.by_decision import BettingTree
from cfr.samplers.ranges.head_walk import walk_boards
from cfr.samplers.sampler import Sink
from cfr.samples import Samples
from cfr.settings import SamplerSettings
from games.game import Floats, Game, Keys, Rows
from games.keys import group_keys
from games.poker.public.hand_rows import HandRows
from games.poker.public.ranges import Ranges

# A row has one weight for all its heads, so a head's size has to say how much it matters. Dividing
# by this power of its usual reach gives the loss of `RangeTraversal` at a `visit_exponent` of 0.5.
_REACH_EXPONENT = 0.75


def rows_of(game: Game, settings: SamplerSettings) -> Rows:
    return HandRows(game) if settings.heads else game


@dataclass
class HeadTraversal:
    tree: BettingTree
    rows: HandRows
    settings: SamplerSettings
    profile: Callable[[int, Keys], Floats]  # [N, W] for a seat and its rows
    traverser: int
    rng: np.random.Generator
    decisions: int = 0

    def sample_regrets(self, count: int, advantages: Sink, opponent: Sink | None = None) -> None:
        """The opponent's rows hold each action's probability times the reach of its decision."""
        for ranges in self.tree.deal(count, self.settings, self.rng):
            self._walk(ranges, advantages, opponent)

    def _walk(self, ranges: Ranges, advantages: Sink, opponent: Sink | None) -> None:
        own, other = self.traverser, 1 - self.traverser
        plays = self._play(ranges, own), self._play(ranges, other)
        sides = ranges.side(own), ranges.side(other)
        regrets, plans, reach = walk_boards(self.rows.heads.tree, own, *sides, *plays)
        self.decisions += len(regrets) * len(self.tree.decisions)
        regrets /= self._sizes(reach) * np.float32(ranges.hands * self.tree.compatible)
        for samples in self._by_round(ranges, own, regrets):
            advantages(samples)
        if opponent:
            for samples in self._by_round(ranges, other, plans):
                opponent(samples)

    def _play(self, ranges: Ranges, seat: int) -> Floats:
        """[B * H, W] each round's heads are asked about the cards of that round."""
        play = np.zeros((ranges.columns[seat].size, self.rows.actions), np.float32)
        for round_, columns in self.rows.heads.columns(seat).items():
            keys = self.rows.keys(ranges.cards(seat, round_), seat, round_)
            if round_:
                play[:, columns] = self.profile(seat, keys)[:, columns]
            else:  # before the board, hands repeat many times
                hands = group_keys(keys)
                play[:, columns] = self.profile(seat, hands.keys)[hands.of_row, columns]
        return play

    def _sizes(self, reach: Floats) -> Floats:
        """[W] given the opponent's mean reach by decision."""
        heads = self.rows.heads
        usual = np.ones(heads.count, np.float32)
        for index, node in enumerate(self.tree.decisions):
            if node.seat == self.traverser:
                usual[heads.tree.head[index]] = self.tree.usual_reach(node, float(reach[index]))
        return (usual**_REACH_EXPONENT).repeat(self.tree.game.actions)

    def _by_round(self, ranges: Ranges, seat: int, values: Floats) -> Iterator[Samples]:
        weights = np.full(len(values), 1 / ranges.hands, np.float32)
        for round_, columns in self.rows.heads.columns(seat).items():
            keys = self.rows.keys(ranges.cards(seat, round_), seat, round_)
            part = Samples(keys, values[:, columns], weights)
            if not round_:
                part = part._replace(values=part.values.copy()).merged()
            padded = np.zeros((part.size, self.rows.actions), np.float32)
            padded[:, columns] = part.values
            yield part._replace(values=padded)
