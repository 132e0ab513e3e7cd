"""What the samplers that follow episodes share: their draws, and rollouts for the average."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from cfr.draws import sample_actions, spread_draws
from cfr.samples import Samples
from cfr.settings import SamplerSettings
from games.game import Doubles, Floats, Game, Indices, Keys, Mask, States, Transition
from games.keys import Groups, group_keys

Profile = Callable[[Keys], Floats]  # [N, A] every seat's strategy
Sink = Callable[[Samples], None]


@dataclass
class Sampler:
    """One player's traversals against a fixed profile."""

    game: Game
    settings: SamplerSettings
    profile: Profile
    traverser: int
    rng: np.random.Generator
    decisions: int = 0  # decision nodes visited so far

    def sample_strategy(self, count: int, strategies: Sink, others_fixed: bool = False) -> None:
        """Record the traverser's strategy, weighted by its own reach, for any number of players.

        The others play uniformly, so that their changing strategies cannot tilt the average, unless
        they are fixed anyway.
        """
        for chunk in self._chunks(count):
            states = self._start(chunk)
            while len(states):
                self.decisions += len(states)
                infosets = group_keys(self.game.keys(states))
                own = self.game.seats(infosets.keys) == self.traverser
                strategy = uniform(self.game.legal(infosets.keys))
                follows = own | others_fixed
                strategy[follows] = self.profile(infosets.keys[follows])
                sample, group = self._sample_rows(infosets)
                visits = np.bincount(sample).astype(np.float32)
                rows = Samples(infosets.keys[group], strategy[group], visits)
                strategies(rows.take(np.flatnonzero(own[group])))
                _, children = self._follow(states, infosets, strategy)
                states = children.states[~children.done]

    def _follow(
        self, states: States, infosets: Groups, strategy: Floats
    ) -> tuple[Indices, Transition]:
        """Take one action in each state."""
        draws = self._draws(infosets.of_row, len(strategy))
        actions = sample_actions(strategy, infosets.of_row, draws)
        chance = self._draws(infosets.of_row * self.game.actions + actions, strategy.size)
        return actions, self.game.step(states, actions, chance)

    def _chunks(self, count: int) -> list[int]:
        limit = min(self.settings.frontier, self.game.batch_limit or self.settings.frontier)
        return [min(limit, count - start) for start in range(0, count, limit)]

    def _start(self, count: int) -> States:
        if not self.settings.stratified:
            return self.game.start(self.rng.random(count))
        # In order, so that equal deals are neighbours in every stream of later draws.
        draws = (np.arange(count) + self.rng.random(count)) / count
        return self.game.start(np.minimum(draws, np.nextafter(1, 0)))

    def _draws(self, stream: Indices, streams: int) -> Doubles:
        if not self.settings.stratified:
            return self.rng.random(len(stream))
        return spread_draws(stream, self.rng.random(streams))

    def _sample_rows(self, infosets: Groups) -> tuple[Indices, Indices]:
        """The sample that each state adds to, and the information set of each sample."""
        if self.settings.merge_rows:
            return infosets.of_row, np.arange(len(infosets.keys))
        return np.arange(len(infosets.of_row)), infosets.of_row


def uniform(legal: Mask) -> Floats:
    return (legal / legal.sum(axis=1, keepdims=True)).astype(np.float32)
