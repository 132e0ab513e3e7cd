"""One Learner's part of Deep CFR's average: the memories of strategies, and fitting them."""

import time

import numpy as np

from cfr.algorithms.reports import AverageCost
from cfr.algorithms.settings import AlgorithmSettings
from cfr.draws import Stream
from cfr.fitting.fit import fit
from cfr.memories.reservoir import Reservoir, WeightedReservoir, room_for
from cfr.networks.building import choose_spec, make_row_network
from cfr.networks.network import RowNetwork
from cfr.samples import Samples
from cfr.team import Team, merge_across
from games.game import Game, Rows

_TRIAL_STEPS = 32


class Averaging:
    """The whole team makes the same calls."""

    def __init__(
        self,
        game: Game,
        rows: Rows,
        settings: AlgorithmSettings,
        seed: int,
        team: Team,
        device: str,
    ) -> None:
        self._game, self._rows = game, rows
        self._settings = average = settings.average
        self._spec = choose_spec(rows, average.network, average.hidden, average.softmax)
        self._merges = settings.sampler.merge_rows
        self._seed, self._team, self._device = seed, team, device
        memory = WeightedReservoir if self._merges else Reservoir
        capacity = room_for(rows, settings.average.memory, team)
        self.memories = [memory(rows, capacity) for _ in range(game.players)]

    def fit(self, player: int, iteration: int, steps: int) -> tuple[RowNetwork, float]:
        """From scratch, with the loss."""
        return self._fit(self._samples(player), player, iteration, steps)

    def cost(self, iteration: int) -> AverageCost:
        """What fitting all players' networks would take now, from two short fits."""
        marks = [time.perf_counter()]
        samples = self._samples(0)  # timed apart, as it can take as long as a thousand steps
        for steps in (1, 1 + _TRIAL_STEPS):
            marks.append(time.perf_counter())
            self._fit(samples, 0, iteration, steps)
        merging, short, long = np.diff([*marks, time.perf_counter()]) * len(self.memories)
        # The first fit may be the slower by chance, so some of the second always counts as steps.
        return AverageCost(merging + short, max(long - short, long / 4) / _TRIAL_STEPS)

    def _samples(self, player: int) -> Samples:
        samples = self.memories[player].contents()
        return merge_across(self._team, samples) if self._merges else samples

    def _fit(
        self, samples: Samples, player: int, iteration: int, steps: int
    ) -> tuple[RowNetwork, float]:
        settings = self._settings.model_copy(update={"steps": steps})
        network = make_row_network(self._game, self._spec, self._device)
        network.reset(Stream.AVERAGE_START.random(self._seed, player, iteration))
        rng = Stream.AVERAGE_FIT.random(self._seed, player, iteration, self._team.rank)
        return network, fit(network, self._rows, samples, settings, self._team, rng)
