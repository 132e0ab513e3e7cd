"""The Learner: traverses the game, and fits networks together with the other Learners."""

import math
import time
from collections.abc import Sequence
from functools import partial

import numpy as np
import psutil
import torch

from arena.pool import SELF_PLAY, Pool
from cfr.algorithms.averaging import Averaging
from cfr.algorithms.snapshot import Snapshot
from cfr.fitting.fit import fit
from cfr.memories.regret import make_regret_rule
from cfr.networks.network import Network
from cfr.samplers.outcome.baseline import Baseline
from cfr.samplers.ranges.by_hand import rows_of
from cfr.samples import Samples
from cfr.schedule import scheduled_traversals, share
from cfr.settings import AlgorithmSettings
from cfr.streams import Stream
from cfr.team import Solo, Team
from games.errors import TrainingError, UsageError
from games.registry import EnvBuilder
from workers.gloo_team import GlooTeam
from workers.nccl_team import NcclTeam
from workers.rendezvous import Rendezvous
from workers.reports import AverageCost, FitReport, UpdateReport
from workers.seating import Seating
from workers.settings import Devices

_ON_CPU = Devices()


class Learner:
    """All Learners get the same calls in the same order, and always hold the same networks."""

    def __init__(
        self,
        env: EnvBuilder,
        settings: AlgorithmSettings,
        seed: int,
        devices: Devices = _ON_CPU,
        pool: Pool = SELF_PLAY,
        averages: bool = True,
    ) -> None:
        self._env = env
        self._devices = devices
        self._game = env.build().for_training().with_runouts(settings.sampler.runouts)
        self._rows = rows_of(self._game, settings.sampler)
        self._settings = settings
        self._seed = seed
        self._averages = averages
        self._pool = pool
        self._seating = Seating(self._game, settings.sampler, pool)
        if "cuda" not in devices or torch.cuda.is_available():  # else `warm_up` explains
            self._begin(Solo())

    def warm_up(self) -> None:
        """Compile every kernel and start torch's libraries, on a Learner that is thrown away."""
        if "cuda" in self._devices and not torch.cuda.is_available():
            raise UsageError("torch cannot use the GPU: check its driver, or set device=cpu")
        torch.set_num_threads(1)  # a cluster's own setting would change the rounding
        few = {"traversals": 8, "hands": 2, "schedule": [(0, 1)]}
        sampler = self._settings.sampler.model_dump() | few
        fitting = {"batch": 2, "steps": 1, "optimizer": self._settings.advantage.optimizer}
        average = fitting | {"loss": self._settings.average.loss}
        tiny = {"sampler": sampler, "advantage": fitting, "baseline": fitting, "average": average}
        rehearsal = Learner(self._env, AlgorithmSettings.model_validate(tiny), 0, self._devices)
        rehearsal.update(player=0, iteration=1)
        rehearsal.update(player=self._game.players - 1, iteration=1)
        rehearsal.fit_average(player=0, iteration=1, steps=1)
        self._seating.warm_up()

    def join(self, rank: int, size: int, host: str, rendezvous: Rendezvous, nccl: bool) -> None:
        self._begin((NcclTeam if nccl else GlooTeam)(rank, size, host, rendezvous))

    def update(self, player: int, iteration: int) -> UpdateReport:
        """Traverse for one player, and fit its advantage network."""
        settings, network, team = self._settings, self._networks[player], self._team
        if not self._pool.settings.trains(player):
            return UpdateReport(self._fit_report(network, 0.0), learned=False)
        rng = Stream.UPDATE.random(self._seed, player, iteration, team.rank)
        total = scheduled_traversals(settings.sampler, iteration)
        drawing = Stream.MATCHES.random(self._seed, player, iteration, team.rank)
        baseline = self._baselines.get(player)
        count = share(total, team.rank, team.size)
        matches = self._seating.matches(player, count, self._playing, baseline, drawing, rng)

        def keep_advantages(samples: Samples) -> None:
            self._regrets[player].add(samples.scaled(1 / total), iteration, rng)

        def keep_strategies(seat: int, samples: Samples) -> None:
            if fitted := self._fitted_in[seat]:  # the initial strategy is not part of the average
                weight = settings.iteration_weight(fitted) / total
                self._strategies[seat].add(samples.scaled(weight), rng)

        started = time.perf_counter()
        for match in matches:
            seat = match.recorded_in_passing if self._averages else None
            recorded = None if seat is None else partial(keep_strategies, seat)
            match.sampler.sample_regrets(match.traversals, keep_advantages, recorded)

        fit_started = time.perf_counter()
        rows = self._regrets[player].targets(network, iteration)
        if settings.advantage.start == "scratch":
            network.reset(Stream.ADVANTAGE_START.random(self._seed, player, iteration))
        loss = fit(network, self._rows, rows, settings.advantage, team, rng)
        _require_finite(loss, "advantage", player, iteration)
        self._adopt(player, iteration)
        if baseline:
            _require_finite(baseline.refit(rng), "baseline", player, iteration)
        fit_seconds = time.perf_counter() - fit_started

        for match in matches:
            if self._averages and match.recorded_in_passing is None:
                match.sample_strategy(partial(keep_strategies, player))
        return UpdateReport(
            fit=self._fit_report(network, loss),
            traversals=sum(match.traversals for match in matches),
            decisions=sum(match.sampler.decisions for match in matches),
            traverse_seconds=time.perf_counter() - started - fit_seconds,
            fit_seconds=fit_seconds,
            advantage_rows=len(self._regrets[player]),
            strategy_rows=len(self._strategies[player]),
            resident_bytes=psutil.Process().memory_info().rss,
        )

    def fit_average(self, player: int, iteration: int, steps: int) -> FitReport:
        """Fit Deep CFR's average network from scratch. Later training is not affected."""
        network, loss = self._averaging.fit(player, iteration, steps)
        _require_finite(loss, "average", player, iteration)
        return self._fit_report(network, loss)

    def time_average(self, iteration: int) -> AverageCost:
        return self._averaging.cost(iteration)

    def snapshot(self, player: int) -> bytes:
        """Between iterations, all that this Learner holds for the player."""
        memories = self._regrets[player].save(), self._strategies[player].save()
        reach = self._seating.tree.save() if self._seating.tree else np.empty(0)
        baseline = self._baselines[player].network.weights() if self._baselines else {}
        return Snapshot(self._networks[player].weights(), *memories, reach, baseline).encode()

    def restore(self, player: int, iteration: int, parts: Sequence[bytes]) -> None:
        saved = list(map(Snapshot.decode, parts))
        first, network = saved[0], self._networks[player]
        if not Network.fits(self._game, first.network) or (
            first.strategies.rows.keys.shape[1] != self._rows.key_words
        ):
            raise UsageError(f"the keys, features or actions of {self._env} are not the run's")
        self._regrets[player].restore([part.regrets for part in saved])
        self._strategies[player].restore([part.strategies for part in saved])
        network.load(first.network)
        self._adopt(player, iteration)
        if self._seating.tree:
            self._seating.tree.restore(first.usual_reach)
        if self._baselines:
            self._baselines[player].network.load(first.baseline)

    def _begin(self, team: Team) -> None:
        rows, settings, seats = self._rows, self._settings, range(self._game.players)
        self._team = team
        on_device = {
            device: [
                Network(rows, settings.advantage.hidden, device=device).reset(
                    Stream.ADVANTAGE_START.random(self._seed, seat)
                )
                for seat in seats
            ]
            for device in set(self._devices)
        }
        self._playing, self._networks = (on_device[device] for device in self._devices)
        self._fitted_in = [0 for _ in seats]
        self._regrets = [
            make_regret_rule(rows, settings.regret, team, settings.sampler.merge_rows)
            for _ in seats
        ]
        task = settings, self._seed, team, self._devices.fitting
        self._averaging = Averaging(rows, len(seats), *task)
        self._strategies = self._averaging.memories
        self._baselines = {
            seat: self._baseline(seat) for seat in seats if settings.sampler.name == "outcome"
        }

    def _baseline(self, seat: int) -> Baseline:
        settings = self._settings.baseline
        network = Network(self._game, settings.hidden, device=self._devices.fitting)
        network.reset(Stream.BASELINE_START.random(self._seed, seat))
        return Baseline(self._game, network, settings, self._team)

    def _adopt(self, player: int, iteration: int) -> None:
        """Play the network that was fitted."""
        self._fitted_in[player] = iteration
        if self._playing is not self._networks:
            self._playing[player].flat.copy_(self._networks[player].flat)

    def _fit_report(self, network: Network, loss: float) -> FitReport:
        return FitReport(network.weights() if self._team.rank == 0 else {}, loss)


def _require_finite(loss: float, network: str, player: int, iteration: int) -> None:
    if not math.isfinite(loss):
        raise TrainingError(
            f"the loss of player {player}'s {network} network is not finite in iteration"
            f" {iteration}. Lower {network}.learning_rate"
        )
