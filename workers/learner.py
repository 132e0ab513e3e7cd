"""The Learner: traverses the game, and fits networks together with the other Learners."""

import math
import time
from collections.abc import Sequence
from enum import IntEnum
from functools import cached_property, partial

import numpy as np
import psutil
import torch

from arena.matchmakers import LATEST, make_matchmaker, training_matches
from arena.pool import Pool, seated_profile
from cfr.baseline import Baseline
from cfr.fitting import fit
from cfr.network import Network
from cfr.outcome import OutcomeSampler
from cfr.policy import Policy
from cfr.profile import strategy_at
from cfr.range_traversal import BettingTree, RangeTraversal
from cfr.regret import make_regret_rule
from cfr.reservoir import Reservoir, WeightedReservoir
from cfr.sampler import Profile
from cfr.samples import Samples
from cfr.schedule import scheduled_traversals, share
from cfr.settings import AlgorithmSettings
from cfr.team import Solo, Team, merge_across
from cfr.traversal import Traversal
from games.errors import TrainingError, UsageError
from games.game import Floats, Keys
from games.registry import EnvBuilder
from workers.board import Board
from workers.gloo_team import GlooTeam
from workers.nccl_team import NcclTeam
from workers.reports import AverageCost, FitReport, UpdateReport
from workers.settings import Devices
from workers.snapshot import Snapshot
from workers.training_match import TrainingMatch

_ON_CPU = Devices()
_SELF_PLAY = Pool()


class Stream(IntEnum):
    ADVANTAGE_START = 0
    UPDATE = 1
    AVERAGE_START = 2
    AVERAGE_FIT = 3
    BASELINE_START = 4
    MATCHES = 5


class Learner:
    """All Learners get the same calls in the same order, and always hold the same networks."""

    def __init__(
        self,
        env: EnvBuilder,
        settings: AlgorithmSettings,
        seed: int,
        devices: Devices = _ON_CPU,
        pool: Pool = _SELF_PLAY,
        averages: bool = True,
    ) -> None:
        self._env = env
        self._devices = devices
        self._game = env.build().for_training().with_runouts(settings.sampler.runouts)
        self._settings = settings
        self._seed = seed
        self._averages = averages
        self._pool = pool
        self._matchmaker = make_matchmaker(pool.settings, self._game.players)
        if "cuda" not in devices or torch.cuda.is_available():  # else `warm_up` explains
            self._begin(Solo())

    def warm_up(self) -> None:
        """Compile every kernel and start torch's libraries, on a Learner that is thrown away."""
        if "cuda" in self._devices and not torch.cuda.is_available():
            raise UsageError("torch cannot use the GPU: check its driver, or set device=cpu")
        torch.set_num_threads(1)  # a cluster's own setting would change the rounding
        few = {"traversals": 8, "hands": 2, "schedule": [(0, 1)]}
        sampler = self._settings.sampler.model_dump() | few
        fitting = {"batch": 2, "steps": 1}
        average = fitting | {"loss": self._settings.average.loss}
        tiny = {"sampler": sampler, "advantage": fitting, "baseline": fitting, "average": average}
        rehearsal = Learner(self._env, AlgorithmSettings.model_validate(tiny), 0, self._devices)
        rehearsal.update(player=0, iteration=1)
        rehearsal.update(player=self._game.players - 1, iteration=1)
        rehearsal.fit_average(player=0, iteration=1, steps=1)
        for opponent in self._opponents.values():
            opponent.for_one_match(np.random.default_rng(0))

    def join(self, rank: int, size: int, host: str, board: Board, nccl: bool) -> None:
        self._begin((NcclTeam if nccl else GlooTeam)(rank, size, host, board))

    def update(self, player: int, iteration: int) -> UpdateReport:
        """Traverse for one player, and fit its advantage network."""
        settings, network = self._settings, self._networks[player]
        if not self._pool.settings.trains(player):
            return UpdateReport(self._fit_report(network, 0.0))
        rng = self._random(Stream.UPDATE, player, iteration, self._team.rank)
        total = scheduled_traversals(settings.sampler, iteration)
        matches = self._matches(
            player, iteration, share(total, self._team.rank, self._team.size), rng
        )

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
            network.reset(self._random(Stream.ADVANTAGE_START, player, iteration))
        loss = fit(network, self._game, rows, settings.advantage, self._team, rng)
        _require_finite(loss, "advantage", player, iteration)
        self._adopt(player, iteration)
        if self._baselines:
            _require_finite(self._baselines[player].refit(rng), "baseline", player, iteration)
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
        network, loss = self._fit_average(self._strategy_rows(player), player, iteration, steps)
        _require_finite(loss, "average", player, iteration)
        return self._fit_report(network, loss)

    def time_average(self, iteration: int) -> AverageCost:
        """What fitting all players' average networks would take now, from two short fits."""
        steps, marks = 32, [time.perf_counter()]
        rows = self._strategy_rows(0)  # timed apart, as it can take as long as a thousand steps
        for trial in (1, 1 + steps):
            marks.append(time.perf_counter())
            self._fit_average(rows, 0, iteration, trial)
        merging, short, long = np.diff([*marks, time.perf_counter()]) * self._game.players
        # The first fit may be the slower by chance, so some of the second always counts as steps.
        return AverageCost(fixed=merging + short, per_step=max(long - short, long / 4) / steps)

    def snapshot(self, player: int) -> bytes:
        """Between iterations, all that this Learner holds for the player."""
        memories = self._regrets[player].save(), self._strategies[player].save()
        reach = self._tree.save() if self._tree else np.empty(0)
        baseline = self._baselines[player].network.weights() if self._baselines else {}
        return Snapshot(self._networks[player].weights(), *memories, reach, baseline).encode()

    def restore(self, player: int, iteration: int, parts: Sequence[bytes]) -> None:
        saved = list(map(Snapshot.decode, parts))
        first, network = saved[0], self._networks[player]
        if not Network.fits(self._game, first.network) or (
            first.strategies.rows.keys.shape[1] != self._game.key_words
        ):
            raise UsageError(f"the keys, features or actions of {self._env} are not the run's")
        self._regrets[player].restore([part.regrets for part in saved])
        self._strategies[player].restore([part.strategies for part in saved])
        network.load(first.network)
        self._adopt(player, iteration)
        if self._tree:
            self._tree.restore(first.usual_reach)
        if self._baselines:
            self._baselines[player].network.load(first.baseline)

    def _begin(self, team: Team) -> None:
        game, settings, seats = self._game, self._settings, range(self._game.players)
        self._team = team
        on_device = {
            device: [
                Network(game, settings.advantage.hidden, device=device).reset(
                    self._random(Stream.ADVANTAGE_START, seat)
                )
                for seat in seats
            ]
            for device in set(self._devices)
        }
        self._playing, self._networks = (on_device[device] for device in self._devices)
        self._fitted_in = [0 for _ in seats]
        self._regrets = [
            make_regret_rule(game, settings.regret, team, settings.sampler.merge_rows)
            for _ in seats
        ]
        capacity = max(1, share(settings.average.memory, team.rank, team.size))
        memory = WeightedReservoir if settings.sampler.merge_rows else Reservoir
        self._strategies = [memory(game, capacity) for _ in seats]
        self._tree = BettingTree(game) if settings.sampler.name == "range" else None
        self._baselines = [
            self._baseline(seat) for seat in seats if settings.sampler.name == "outcome"
        ]

    def _baseline(self, seat: int) -> Baseline:
        settings = self._settings.baseline
        network = Network(self._game, settings.hidden, device=self._devices.fitting)
        network.reset(self._random(Stream.BASELINE_START, seat))
        return Baseline(self._game, network, settings, self._team)

    @cached_property
    def _opponents(self) -> dict[str, Policy]:
        return self._pool.load()

    def _matches(
        self, player: int, iteration: int, count: int, rng: np.random.Generator
    ) -> list[TrainingMatch]:
        drawing, matches = self._random(Stream.MATCHES, player, iteration, self._team.rank), []
        for seats, traversals in training_matches(self._matchmaker, player, count, drawing).items():
            profile = seated_profile(self._game, seats, self._profile, self._opponents, drawing)
            self_play = set(seats) == {LATEST}
            sampler = self._sampler(profile, player, rng, self_play)
            matches.append(TrainingMatch(sampler, traversals, self_play))
        return matches

    def _sampler(
        self, profile: Profile, player: int, rng: np.random.Generator, self_play: bool
    ) -> Traversal | OutcomeSampler | RangeTraversal:
        task = self._settings.sampler, profile, player, rng
        if self._baselines:
            # With a trace, weights are not exact anyway, and rollouts would double the cost.
            own = self._game.players == 1 or not (self_play or self._settings.sampler.trace is None)
            return OutcomeSampler(
                self._game, *task, baseline=self._baselines[player], records_own=own
            )
        return RangeTraversal(self._tree, *task) if self._tree else Traversal(self._game, *task)

    def _adopt(self, player: int, iteration: int) -> None:
        """Play the network that was fitted."""
        self._fitted_in[player] = iteration
        if self._playing is not self._networks:
            self._playing[player].flat.copy_(self._networks[player].flat)

    def _profile(self, keys: Keys) -> Floats:
        return strategy_at(self._game, keys, self._playing)

    def _strategy_rows(self, player: int) -> Samples:
        rows = self._strategies[player].contents()
        return merge_across(self._team, rows) if self._settings.sampler.merge_rows else rows

    def _fit_average(
        self, rows: Samples, player: int, iteration: int, steps: int
    ) -> tuple[Network, float]:
        settings = self._settings.average.model_copy(update={"steps": steps})
        softmax = settings.loss == "cross_entropy"
        network = Network(self._game, settings.hidden, softmax, self._devices.fitting)
        network.reset(self._random(Stream.AVERAGE_START, player, iteration))
        rng = self._random(Stream.AVERAGE_FIT, player, iteration, self._team.rank)
        return network, fit(network, self._game, rows, settings, self._team, rng)

    def _fit_report(self, network: Network, loss: float) -> FitReport:
        return FitReport(network.weights() if self._team.rank == 0 else {}, loss)

    def _random(
        self, stream: Stream, player: int, iteration: int = 0, rank: int = 0
    ) -> np.random.Generator:
        """A stream named by its use, so that no random state outlives a call."""
        name = (stream, player, iteration, rank)
        return np.random.default_rng(np.random.SeedSequence(self._seed, spawn_key=name))


def _require_finite(loss: float, network: str, player: int, iteration: int) -> None:
    if not math.isfinite(loss):
        raise TrainingError(
            f"the loss of player {player}'s {network} network is not finite in iteration"
            f" {iteration}. Lower {network}.learning_rate"
        )
