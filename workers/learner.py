"""The Learner: runs its share of the algorithm, together with the other Learners."""

from collections.abc import Sequence
from functools import cached_property

import torch

from arena.pool import SELF_PLAY, Pool, PoolOpponents
from cfr.algorithms.algorithm import ON_CPU, BaseAlgorithm, algorithm_for, warm_up
from cfr.algorithms.deep_cfr import DeepCfr
from cfr.algorithms.reports import AverageCost, FitReport, UpdateReport
from cfr.algorithms.settings import AlgorithmSettings, Devices
from cfr.algorithms.snapshot import Snapshot
from cfr.team import Solo, Team
from games.adapters.flat import Flat
from games.adapters.stepwise import packed_words
from games.common.errors import UsageError
from games.registry import EnvBuilder
from workers.reports import UnusableGpuError
from workers.settings import TeamShape
from workers.teams import GlooTeam, NcclTeam, Rendezvous


class Learner:
    """It works alone unless it is told to `join` a team, before its first update."""

    def __init__(
        self,
        env: EnvBuilder,
        settings: AlgorithmSettings,
        seed: int,
        devices: Devices = ON_CPU,
        pool: Pool = SELF_PLAY,
    ) -> None:
        self._env, self._game = env, env.build()
        self._settings, self._seed, self._devices, self._pool = settings, seed, devices, pool
        self._team: Team = Solo()

    @cached_property
    def _opponents(self) -> PoolOpponents | None:
        return PoolOpponents(self._game, self._pool) if self._pool.opponents else None

    @cached_property
    def algorithm(self) -> BaseAlgorithm:
        task = self._game, self._settings, self._seed, self._opponents
        return algorithm_for(self._settings)(*task, team=self._team, devices=self._devices)

    def warm_up(self) -> None:
        if "cuda" in self._devices:
            _require_working_gpu()
        torch.set_num_threads(1)  # a cluster's own setting would change the rounding
        warm_up(self._game, self._settings, self._devices)
        _ = self._opponents  # loaded now, off the run's clock

    def join(self, rank: int, host: str, rendezvous: Rendezvous, shape: TeamShape) -> None:
        kind, fitting = NcclTeam if shape.nccl else GlooTeam, None
        if shape.fitters == shape.size:
            self._team = kind(rank, shape.size, host, rendezvous)
            return
        self._team = team = GlooTeam(rank, shape.size, host, rendezvous)
        if rank < shape.fitters > 1:
            fitting = kind(rank, shape.fitters, host, rendezvous, "fitters")
        team.leave_fitting_to(shape.fitters, fitting)

    def update(self, player: int, iteration: int) -> UpdateReport:
        algorithm = self.algorithm
        if self._pool.settings.trains(player):
            return algorithm.update(player, iteration)
        return UpdateReport(algorithm.report(algorithm.current(player), loss=0.0), learned=False)

    def average(self, player: int, iteration: int, steps: int | None = None) -> FitReport:
        """`steps` are for a method that fits its average, as `time_average` is."""
        if isinstance(self.algorithm, DeepCfr):
            return self.algorithm.average(player, iteration, steps)
        return self.algorithm.average(player, iteration)

    def time_average(self, iteration: int) -> AverageCost:
        assert isinstance(self.algorithm, DeepCfr)
        return self.algorithm.average_cost(iteration)

    def snapshot(self, player: int) -> bytes:
        return self.algorithm.snapshot(player).encode()

    def restore(self, player: int, iteration: int, parts: Sequence[Snapshot]) -> None:
        game, key_words = self._game, parts[0].strategies.rows.keys.shape[1]
        if isinstance(game, Flat) and key_words == packed_words(game.actions, game.feature_size):
            # It was not enumerated then. A packed key begins with the word that is its key now.
            parts = [part.with_first_words(key_words) for part in parts]
        if not self.algorithm.can_restore(parts[0]):
            raise UsageError(f"the keys, features or actions of {self._env} are not the run's")
        self.algorithm.restore(player, iteration, parts)


def _require_working_gpu() -> None:
    """A driver or a card that is too old is still counted, and fails only once it computes."""
    try:
        square = torch.ones(2, 2, device="cuda")
        (square @ square).sum().item()
    except (RuntimeError, AssertionError, torch.cuda.DeferredCudaCallError) as error:
        cause = str(error).strip().partition("\n")[0].partition(". ")[0]
        raise UnusableGpuError(f"torch cannot use the GPU ({cause})") from None
