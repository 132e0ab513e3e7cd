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
from cfr.fitting.optimizers import RunningMean, Soap
from cfr.memories.reservoir import SavedMemory
from cfr.networks.spec import NetworkSpec, SavedNetwork
from cfr.poker.values.networks import Stage, deck_sizes, layer_shapes
from cfr.poker.values.training.memory import SpotMemory, as_batch, as_samples
from cfr.poker.values.training.model import SpotBatch, first_weights, losses, mean_errors
from cfr.poker.values.training.spots import Rows, row_width
from cfr.poker.values.training.targets import SpotMaker
from cfr.samples import Samples, concatenate
from cfr.team import share, to_fitters, totals
from games.game import Game
from games.poker.game import Poker

_A_TURN = 4e7  # the work of a usual turn solve
# By the cards on the board, the share of the work that is done when their spots are.
_DONE_AFTER = {0: 0.16, 4: 0.25, 3: 1.0}
# Stages, and their part of `batch`. Those before the flop's betting have few spots to learn from.
_BATCHES = ((slice(Stage.FLOP), 1.0), (slice(Stage.FLOP, None), 0.125))
_FULL_RATE_STEPS = 1000  # after these, the learning rate falls as one over the root
_MOMENTUM, _WEIGHT_DECAY = 0.5, 0.2
_TURN_EVERY = 400  # steps, as finding the axes of so many layers is slow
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
        joined = np.concatenate([layer.ravel() for layer in first.values()])
        self._flat = torch.tensor(joined, device=devices.fitting)
        self._momentum, self._steps = torch.zeros_like(self._flat), 0
        self._soap = Soap(list(self._layers(self._flat).values()), _TURN_EVERY)
        self._mean = RunningMean(self._flat, self._settings.weight_exponent)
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
            team.broadcast_(mean := self._mean.flat.cpu())
            self._mean.flat.copy_(mean)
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
        return SavedNetwork(self._spec, dict(as_arrays(self._layers(self._mean.flat.half()))))

    def average(self, player: int, iteration: int) -> FitReport:
        return self.report(self.current(player), 0.0)

    def snapshot(self, player: int) -> Snapshot:
        state = {**as_arrays(self._state()), "steps": np.array([self._steps])}
        spots, nothing = map(SavedMemory, (self._memory.contents(), as_samples([], self._width)))
        return Snapshot(self.current(player).weights, spots, nothing, state)

    def can_restore(self, snapshot: Snapshot) -> bool:
        shapes = {name: layer.shape[1:] for name, layer in snapshot.network.items()}
        return shapes == self._shapes and 2 * snapshot.regrets.rows.values.shape[1] == self._width

    def restore(self, player: int, iteration: int, parts: Sequence[Snapshot]) -> None:
        overwrite(self._state(), parts[0].other)
        self._steps = int(parts[0].other["steps"][0])
        self._restored = concatenate([part.regrets.rows for part in parts])

    def _settle_in(self) -> None:
        """After a resume, in which other Learners may be the ones that fit."""
        if self._restored is not None:
            self._memory.add(to_fitters(self._team, self._restored), are_new=False)
            for tensor in (*self._state().values(), steps := torch.tensor([self._steps])):
                self._team.broadcast_(here := tensor.cpu())
                tensor.copy_(here)
            self._restored, self._steps = None, int(steps)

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
        scalars, layers = {}, self._layers(self._mean.flat)
        if self._fits:
            self._memory.add(spots)
        for stage in Stage:
            rows = spots.values[spots.keys[:, 0] == stage][:_MOST_CHECKED].view(np.float16)
            if len(rows):
                batch = as_batch(torch.tensor(rows[None], device=self._flat.device))
                own = {name: layer[stage, None] for name, layer in layers.items()}
                scalars[f"fresh_error/{stage.label}"] = float(mean_errors(own, batch).mean())
            scalars[f"memory_rows/{stage.label}"] = self._memory.counts[stage] * self._team.fitters
        return scalars

    def _fit(self, steps: int, rng: np.random.Generator) -> float:
        team, total = self._team.fitting, self._flat.new_zeros(())
        gradient = torch.empty_like(self._flat)
        momenta = list(self._layers(self._momentum).values())
        for _ in range(steps if totals(team, self._memory.counts.sum())[0] else 0):
            for stages, part in _BATCHES:
                batch = self._memory.draw(stages, math.ceil(part * self._own.batch), rng)
                total += self._differentiate(stages, batch, gradient)
            team.sum_(gradient.nan_to_num_(0, 0, 0))  # a diverged fit is reported by its loss
            self._steps += 1
            rate = self._own.learning_rate / math.sqrt(1 + self._steps / _FULL_RATE_STEPS)
            self._momentum.lerp_(gradient, 1 - _MOMENTUM)
            self._soap.step(momenta, -rate, self._steps)
            self._flat.mul_(1 - rate * _WEIGHT_DECAY)
            self._mean.add(self._steps)
        return float(total) / max(1, steps)

    def _differentiate(
        self, stages: slice, batch: SpotBatch, gradient: torch.Tensor
    ) -> torch.Tensor:
        """Fill in those stages' part of the gradient. Returns their loss."""
        layers = {
            name: one[stages].detach().requires_grad_()
            for name, one in self._layers(self._flat).items()
        }
        loss = losses(layers, batch).sum()
        parts = torch.autograd.grad(loss, list(layers.values()))
        for whole, part in zip(self._layers(gradient).values(), parts, strict=True):
            whole[stages] = part
        return loss.detach()

    def _layers(self, flat: torch.Tensor) -> dict[str, torch.Tensor]:
        parts = flat.split([len(Stage) * math.prod(shape) for shape in self._shapes.values()])
        return {
            name: part.view(len(Stage), *shape)
            for (name, shape), part in zip(self._shapes.items(), parts, strict=True)
        }

    def _state(self) -> dict[str, torch.Tensor]:
        tensors = [self._mean.flat, self._flat, self._momentum, *self._soap.state()]
        return {f"values{index}": tensor for index, tensor in enumerate(tensors)}
