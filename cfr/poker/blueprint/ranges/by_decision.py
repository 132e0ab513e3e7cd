"""The `range` sampler with a row for each decision with each hand."""

from functools import cached_property

import numpy as np

from cfr.poker.blueprint.ranges.regrets import Seat, sampled_regrets
from cfr.poker.blueprint.ranges.sampler import RangeSampler
from cfr.poker.walks.deals import Ranges
from cfr.samplers.sampler import Sink, Walk
from cfr.samples import Samples
from games.game import Keys
from games.keys import group_keys
from games.poker.engine.infosets import with_hands

_ARRAYS_A_WALK = 3  # of each seat's width: its strategy twice, and what the walk gives


class ByDecision(RangeSampler):
    def sample_regrets(self, walk: Walk, advantages: Sink, strategies: Sink | None = None) -> None:
        own, tree = walk.traverser, self.tree
        for ranges in self.deal(walk):
            seats = [self._seated(walk, ranges, seat, strategies) for seat in (own, 1 - own)]
            regrets, _, reach = sampled_regrets(tree.flat, tree.whole, own, *seats)
            regrets = regrets.T / np.float32(self.hands * self.compatible)
            for index, usual in enumerate(self.usual_reach(own, reach).tolist()):
                keys, rows = self._keys(ranges, own, index), self.action_rows[own][index]
                values = np.zeros((len(keys), len(rows)), np.float32)
                values[:, rows >= 0] = regrets[rows[rows >= 0]].T / usual
                advantages(
                    Samples(keys, values, np.full(len(keys), usual / self.hands, np.float32))
                )

    def working_bytes(self, traversals: float, row_bytes: float) -> float:
        hands = min(self.settings.frontier, traversals * self.hands)
        plays = hands * _ARRAYS_A_WALK * 4 * sum(self.tree.whole.rows)
        return super().working_bytes(traversals, row_bytes) + plays

    def _seated(self, walk: Walk, ranges: Ranges, seat: int, strategies: Sink | None) -> Seat:
        """The opponent is asked only about the hands that its own play brings to a decision."""
        hands = ranges.columns[seat].size
        play = np.zeros((self.tree.whole.rows[seat], hands), np.float32)
        for index, node in enumerate(self.decisions[seat].tolist()):
            keys, rows = self._keys(ranges, seat, index), self.action_rows[seat][index]
            reach = play[self._earlier_rows(node) if seat != walk.traverser else []].prod(axis=0)
            asked = np.flatnonzero(reach)
            keys = keys.take(asked, axis=0)
            walk.decisions += len(keys)
            if self.tree.round[node]:
                played = walk.profile(keys)
            else:  # before the board, they repeat many times
                infosets = group_keys(keys)
                played = walk.profile(infosets.keys)[infosets.of_row]
            if strategies and seat != walk.traverser:
                strategies(Samples(keys, played, reach[asked] / np.float32(self.hands)))
            for action in np.flatnonzero(rows >= 0):
                play[rows[action], asked] = played[:, action]
        return Seat(*ranges.side(seat), play.T.copy(), np.arange(len(play)))

    def _earlier_rows(self, decision: int) -> list[int]:
        """Of the actions by which its seat came here."""
        flat, rows, node = self.tree.flat, [], decision
        while node:
            node, child = self.tree.parent[node], node
            if flat.kind[node] == flat.kind[decision]:
                rows.append(flat.row[node] + child - flat.child[node])
        return rows

    def _keys(self, ranges: Ranges, seat: int, index: int) -> Keys:
        cards = ranges.cards(seat, self.tree.round[self.decisions[seat][index]])
        return with_hands(self._public_keys[seat][index, None], cards.ravel())

    @cached_property
    def _public_keys(self) -> list[Keys]:
        return [self.tree.keys(own, self.game.key_words) for own in self.decisions]
