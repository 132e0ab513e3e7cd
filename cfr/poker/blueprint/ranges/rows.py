"""The `range` sampler's two kinds of row: one decision, or all of a hand's in a round."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from cfr.poker.blueprint.ranges.heads import HandRows, HeadsNetwork
from cfr.poker.blueprint.ranges.sampler import RangeSampler, Seat, sampled_regrets
from cfr.poker.blueprint.settings import RangeSettings
from cfr.poker.walks.deals import Ranges
from cfr.policies.policy import Profile
from cfr.samplers.sampler import Sink, Walk
from cfr.samples import Samples
from games.game import Floats, Game, Keys
from games.keys import group_keys
from games.poker.engine.infosets import with_hands
from games.size import Footprint

_ARRAYS_BY_DECISION = 3  # of each seat's width: its strategy twice, and what the walk gives


# A row has one weight for all its heads, so a head's size has to say how much it matters. Dividing
# by this power of its usual reach gives the loss of `ByDecision` at a `visit_exponent` of 0.5.
_REACH_EXPONENT = 0.75
_ARRAYS_BY_HAND = 6  # both strategies, the regrets, the plans, and their copies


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
                weights = np.full(len(keys), usual / self.hands, np.float32)
                advantages(Samples(keys, values, weights))

    def working_bytes(self, traversals: float, row_bytes: float) -> float:
        hands = min(self.settings.frontier, traversals * self.hands)
        plays = hands * _ARRAYS_BY_DECISION * 4 * sum(self.tree.whole.rows)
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


def make_range_sampler(game: Game, settings: RangeSettings) -> RangeSampler:
    return (ByHand if settings.heads else ByDecision)(game, settings)


class ByHand(RangeSampler):
    rows: HandRows

    def __init__(self, game: Game, settings: RangeSettings) -> None:
        super().__init__(game, settings)
        self.rows = HeadsNetwork.rows_of(game)
        legal = [np.flatnonzero(rows >= 0) for rows in self.action_rows]
        self._columns = [
            columns[rows.flat[columns].argsort()]
            for columns, rows in zip(legal, self.action_rows, strict=True)
        ]

    def sample_regrets(self, walk: Walk, advantages: Sink, strategies: Sink | None = None) -> None:
        """The opponent's rows hold each action's probability times the reach of its decision."""
        for ranges in self.deal(walk):
            self._walk(walk, ranges, advantages, strategies)

    @cached_property
    def footprint(self) -> Footprint:
        # Each round after the first has a row of the whole width.
        rows = super().footprint.rows * max(1, self.game.parameters.rounds - 1)
        return Footprint(rows, rows, [])

    def working_bytes(self, traversals: float, row_bytes: float) -> float:
        hands = min(self.settings.frontier, traversals * self.settings.hands)
        return hands * _ARRAYS_BY_HAND * 4 * self.rows.actions

    def _walk(self, walk: Walk, ranges: Ranges, advantages: Sink, strategies: Sink | None) -> None:
        own, other = walk.traverser, 1 - walk.traverser
        seats = [
            Seat(*ranges.side(seat), self._play(walk.profile, ranges, seat), self._columns[seat])
            for seat in (own, other)
        ]
        regrets, plans, reach = sampled_regrets(self.tree.flat, self.tree.whole, own, *seats)
        walk.decisions += len(regrets) * len(self.tree.decisions)
        regrets /= self._sizes(own, reach) * np.float32(self.hands * self.compatible)
        for samples in self._by_round(ranges, own, regrets):
            advantages(samples)
        if strategies:
            for samples in self._by_round(ranges, other, plans):
                strategies(samples)

    def _play(self, profile: Profile, ranges: Ranges, seat: int) -> Floats:
        """[B * H, W] each round's heads are asked about the cards of that round."""
        play = np.zeros((ranges.columns[seat].size, self.rows.actions), np.float32)
        for round_, columns in self.rows.columns(seat).items():
            keys = self.rows.keys(ranges.cards(seat, round_), seat, round_)
            if round_:
                play[:, columns] = profile(keys)[:, columns]
            else:  # before the board, hands repeat many times
                hands = group_keys(keys)
                play[:, columns] = profile(hands.keys)[hands.of_row, columns]
        return play

    def _sizes(self, seat: int, reach: Floats) -> Floats:
        """[W] given the opponent's mean reach by node."""
        usual = np.ones(self.rows.decisions_a_row, np.float32)
        usual[: len(self.decisions[seat])] = self.usual_reach(seat, reach)
        return (usual**_REACH_EXPONENT).repeat(self.game.actions)

    def _by_round(self, ranges: Ranges, seat: int, values: Floats) -> Iterator[Samples]:
        weights = np.full(len(values), 1 / ranges.hands, np.float32)
        for round_, columns in self.rows.columns(seat).items():
            keys = self.rows.keys(ranges.cards(seat, round_), seat, round_)
            part = Samples(keys, values[:, columns], weights)
            if not round_:
                part = part._replace(values=part.values.copy()).merged()
            padded = np.zeros((part.size, self.rows.actions), np.float32)
            padded[:, columns] = part.values
            yield part._replace(values=padded)
