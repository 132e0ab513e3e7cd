"""Training the chain of value networks, all stages at once. docs/values.md has the method."""

import math
import time
from collections.abc import Sequence

import numpy as np
import psutil
import torch

from cfr.algorithms.algorithm import BaseAlgorithm
from cfr.algorithms.reports import FitReport, UpdateReport
from cfr.algorithms.settings import Devices, ValueSettings
from cfr.algorithms.snapshot import Snapshot, as_arrays, overwrite
from cfr.draws import Stream
from cfr.fitting.fit import require_finite
from cfr.memories.reservoir import SavedMemory
from cfr.networks.spec import NetworkSpec, SavedNetwork
from cfr.poker.values.networks import Stage, deck_sizes, layer_shapes
from cfr.poker.values.training.fit import StagesFit
from cfr.poker.values.training.memory import SpotMemory, as_batch, as_samples
from cfr.poker.values.training.model import first_weights, mean_errors
from cfr.poker.values.training.spots import Rows, row_width
from cfr.poker.values.training.targets import SpotMaker
from cfr.samples import Samples, concatenate
from cfr.team import share, to_fitters, totals
from games.game import Game
from games.poker.game import Poker

_A_TURN = 4e7  # the work of a usual turn solve
# By the cards on the board, the share of the work that is done when their spots are.
_DONE_AFTER = {0: 0.16, 4: 0.25, 3: 1.0}
# Learners take so many steps apart, and then the mean of their parameters. The networks before the
# flop's betting have few spots, and take one step in that time.
_STEPS_APART = 8
_MOST_CHECKED = 256  # of a stage's new spots


class ValueChain(BaseAlgorithm):
    """There is one "player", whose network holds all stages."""

    def _build(self, game: Game, devices: Devices) -> None:
        own, team = self._settings.algorithm, self._team
        assert isinstance(own, ValueSettings)
        assert isinstance(game, Poker)
        self._own, self._deck, self._width = own, game.deck, row_width(own.hands)
        self._spec = NetworkSpec("values", deck_sizes(game.deck), own.hidden)
        self._shapes = layer_shapes(own.hidden, own.range_hidden)
        first = first_weights(self._shapes, Stream.ADVANTAGE_START.random(self._seed, 0))
        self._parts = self._often, self._seldom = [
            StagesFit(first, stages, self._settings.weight_exponent, devices.fitting)
            for stages in (slice(Stage.FLOP), slice(Stage.FLOP, None))
        ]
        self._fits = team.rank < team.fitters
        room = max(1, share(own.memory, team.rank, team.fitters) * self._fits)
        self._memory = SpotMemory(room, self._width, devices.fitting)
        self._restored: Samples | None = None

    def update(self, player: int, iteration: int) -> UpdateReport:
        """Where only some Learners fit, they do so while the others solve."""
        team, growth, started = self._team, self._own.growth(iteration), time.perf_counter()
        rng = Stream.UPDATE.random(self._seed, 0, iteration, team.rank)
        is_shared, solved, work = team.fitters == team.size, 0, 0.0
        self._settle_in()
        spots = as_samples([], self._width)
        if is_shared or not self._fits:
            spots, solved, work = self._solve(growth * self._own.spots * _A_TURN, rng)
        solving = time.perf_counter() - started
        scalars = self._take(spots) if is_shared else {}
        loss = self._fit(round(growth * self._own.steps), rng) if self._fits else 0.0
        fitting = time.perf_counter() - started - solving
        if not is_shared:
            scalars = self._take(to_fitters(team, spots))
            for part in self._parts:
                part.mean.flat.copy_(self._firsts(part.mean.flat))
        require_finite(totals(team, loss)[0], "algorithm", player, iteration)
        return UpdateReport(
            fit=self.report(self.current(player), loss),
            traversals=solved,
            decisions=round(work),
            traverse_seconds=solving,
            fit_seconds=fitting if self._fits else math.inf,  # the least of them counts
            resident_bytes=psutil.Process().memory_info().rss,
            scalars=scalars | {"loss/values": loss},
        )

    def current(self, player: int) -> SavedNetwork:
        """The mean of the recent parameters, in the 16 bits of a file of value networks."""
        halved = {name: layer.half() for name, layer in self._means().items()}
        return SavedNetwork(self._spec, dict(as_arrays(halved)))

    def average(self, player: int, iteration: int) -> FitReport:
        return self.report(self.current(player), 0.0)

    def snapshot(self, player: int) -> Snapshot:
        spots, nothing = map(SavedMemory, (self._memory.contents(), as_samples([], self._width)))
        return Snapshot(self.current(player).weights, spots, nothing, as_arrays(self._state()))

    def can_restore(self, snapshot: Snapshot) -> bool:
        shapes = {name: layer.shape[1:] for name, layer in snapshot.network.items()}
        return shapes == self._shapes and 2 * snapshot.regrets.rows.values.shape[1] == self._width

    def restore(self, player: int, iteration: int, parts: Sequence[Snapshot]) -> None:
        overwrite(self._state(), parts[0].other)
        self._restored = concatenate([part.regrets.rows for part in parts])

    def _settle_in(self) -> None:
        """After a resume, in which other Learners may be the ones that fit."""
        if self._restored is not None:
            self._memory.add(to_fitters(self._team, self._restored), are_new=False)
            own, steps = self._state().values(), self._often.steps
            firsts = [self._firsts(tensor.clone()) for tensor in own]
            if steps < int(self._firsts(torch.tensor([steps]))):  # it did not fit
                for tensor, first in zip(own, firsts, strict=True):
                    tensor.copy_(first)
            self._restored = None

    def _firsts(self, tensor: torch.Tensor) -> torch.Tensor:
        """The first Learner's."""
        self._team.broadcast_(here := tensor.cpu())
        return here

    def _solve(self, work: float, rng: np.random.Generator) -> tuple[Samples, int, float]:
        maker = SpotMaker(self._deck, self._own.hands, self.current(0).weights, rng)
        made, solved, done = list[tuple[Stage, Rows]](), 0, 0.0
        for cards, mark in _DONE_AFTER.items():
            for count, one in enumerate(maker.from_board(cards)):
                made += one.rows.items()
                solved, done = solved + one.solved, done + one.work
                if count and done >= mark * work:
                    break
        return as_samples(made, self._width), solved, done

    @torch.no_grad()
    def _take(self, spots: Samples) -> dict[str, float]:
        """Keep new spots. Returns the error on them, as no step has seen them yet."""
        scalars, layers = {}, self._means()
        if self._fits:
            self._memory.add(spots)
        for stage in Stage:
            rows = spots.values[spots.keys[:, 0] == stage][:_MOST_CHECKED].view(np.float16)
            if len(rows):
                batch = as_batch(torch.tensor(rows[None], device=self._often.flat.device))
                own = {name: layer[stage, None] for name, layer in layers.items()}
                scalars[f"fresh_error/{stage.label}"] = float(mean_errors(own, batch).mean())
            scalars[f"memory_rows/{stage.label}"] = self._memory.counts[stage] * self._team.fitters
        return scalars

    def _fit(self, steps: int, rng: np.random.Generator) -> float:
        own, team, total = self._own, self._team.fitting, self._often.flat.new_zeros(())
        for left in reversed(range(steps if totals(team, self._memory.counts.sum())[0] else 0)):
            meets = left % _STEPS_APART == 0
            for part in self._parts if meets else [self._often]:
                batch = self._memory.draw(part.stages, own.batch, rng)
                total += part.step(batch, own.learning_rate)
            for part in self._parts if meets else ():
                team.sum_(part.flat.div_(team.size))
        for part in self._parts:
            team.sum_(part.mean.flat.div_(team.size))
        return float(total) / steps

    def _means(self) -> dict[str, torch.Tensor]:
        often, seldom = (part.layers(part.mean.flat) for part in self._parts)
        return {name: torch.cat([often[name], seldom[name]]) for name in often}

    def _state(self) -> dict[str, torch.Tensor]:
        tensors = [tensor for part in self._parts for tensor in part.state()]
        return {f"values{index}": tensor for index, tensor in enumerate(tensors)}
