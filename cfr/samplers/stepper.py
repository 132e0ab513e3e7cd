"""Starting and stepping batches of episodes, with the draws that a sampler's settings ask for."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from cfr.draws import sample_actions, spread_draws
from cfr.samplers.settings import SamplerSettings
from games.game import Doubles, Floats, Game, Indices, Mask, States, Transition
from games.keys import Groups


class Stepper(NamedTuple):
    game: Game
    settings: SamplerSettings
    rng: np.random.Generator

    def starts(self, episodes: int) -> Iterator[States]:
        """The first states of so many episodes, a frontier at a time."""
        limit = min(self.settings.frontier, self.game.batch_limit or self.settings.frontier)
        for count in (min(limit, episodes - start) for start in range(0, episodes, limit)):
            draws = self.rng.random(count)
            if self.settings.stratified:
                # In order, so that equal deals are neighbours in every stream of later draws.
                draws = np.minimum((np.arange(count) + draws) / count, np.nextafter(1, 0))
            yield self.game.start(draws)

    def follow(
        self, states: States, infosets: Groups, strategy: Floats
    ) -> tuple[Indices, Transition]:
        """Take one action in each state."""
        draws = self.draws(infosets.of_row, len(strategy))
        actions = sample_actions(strategy, infosets.of_row, draws)
        chance = self.draws(infosets.of_row * self.game.actions + actions, strategy.size)
        return actions, self.game.step(states, actions, chance)

    def draws(self, stream: Indices, streams: int) -> Doubles:
        if not self.settings.stratified:
            return self.rng.random(len(stream))
        return spread_draws(stream, self.rng.random(streams))

    def sample_rows(self, infosets: Groups) -> tuple[Indices, Indices]:
        """The sample that each state adds to, and the information set of each sample."""
        if self.settings.merge_rows:
            return infosets.of_row, np.arange(len(infosets.keys))
        return np.arange(len(infosets.of_row)), infosets.of_row


def uniform(legal: Mask) -> Floats:
    return (legal / legal.sum(axis=1, keepdims=True)).astype(np.float32)
