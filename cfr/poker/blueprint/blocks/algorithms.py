"""Learning on `towers` networks, with one gradient step for each block and no memory of rows.

docs/algorithms.md explains both update rules, and the weights.
"""

import math
import time
from abc import abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import psutil
import torch
from torch import Tensor

from cfr.algorithms.algorithm import BaseAlgorithm
from cfr.algorithms.reports import FitReport, UpdateReport
from cfr.algorithms.settings import Devices
from cfr.algorithms.snapshot import Snapshot, as_arrays, overwrite
from cfr.draws import Stream
from cfr.fitting.fit import require_finite
from cfr.fitting.optimizers import RunningMean
from cfr.fitting.settings import FitSettings
from cfr.memories.reservoir import SavedMemory
from cfr.networks.building import choose_spec, make_network
from cfr.networks.spec import SavedNetwork
from cfr.poker.blueprint.blocks.errors import (
    HandWeights,
    hedge_errors,
    regret_errors,
    strategy_errors,
)
from cfr.poker.blueprint.blocks.sampler import Arrays, BlockSampler, Decisions, Draw, Walked
from cfr.poker.blueprint.blocks.tower_pair import TowerInputs, TowerPair
from cfr.poker.blueprint.settings import BlockSettings
from cfr.regret_matching import play_rows
from cfr.samples import empty_samples
from cfr.team import totals
from games.game import Doubles, Floats, Game, Indices

_FULL_RATE_STEPS = 300  # after these, learning rates and trembles fall as one over the root
_COOLING = 0.6  # the temperature falls as the learning rates do, to this power
_BLOCKS_TO_WHITEN = 20
_DECISIONS_TO_WHITEN = 250_000  # of a seat
_SETTLE_EVERY = 16  # steps
_AVERAGE_EVERY = 4
_PULL = 3.0  # on an output below zero, where regret matching+ would have zero


class _Emphasis(NamedTuple):
    """The exponents in a decision's weight."""

    own_reach: float
    other_reach: float
    pot: float
    even: float  # the share that is spread evenly over the hands, and not by their own reach


_FOR_REGRETS = _Emphasis(own_reach=0.6, other_reach=0.6, pot=0.5, even=0.5)
_FOR_AVERAGE = _Emphasis(own_reach=0.6, other_reach=0.3, pot=0.5, even=0.02)


class _Step(NamedTuple):
    """A block that both seats have played."""

    inputs: TowerInputs
    decisions: Decisions
    arrays: Arrays
    walked: Walked
    decay: float  # of the learning rates

    @property
    def scales(self) -> Floats:
        """[D] that bring regrets to a common size."""
        return _floats(1 / self.walked.sizes)

    def weights(self, emphasis: _Emphasis) -> HandWeights:
        (own, other, pot, even), decisions = emphasis, self.decisions
        weights = decisions.own_usual**own * decisions.other_usual**other * decisions.pots**pot
        weights /= decisions.chances
        typical = (self.walked.means[decisions.own_row] + decisions.own_usual) / 2
        shares = _floats(weights * even), _floats(weights * (1 - even) / typical)
        return HandWeights(decisions.counts, decisions.own_row, self.arrays.reach, *shares)


class BlockAlgorithm(BaseAlgorithm):
    """Both seats learn from every block, so an update is simply half of an iteration."""

    def _build(self, game: Game, devices: Devices) -> None:
        settings = self._settings
        assert isinstance(settings.sampler, BlockSettings)
        self._sampler, self._device = BlockSampler(game, settings.sampler), devices.fitting
        self._towers = self._start()
        self._playing, self._averaged = self._towers[0], self._towers[-1]
        self._mean = RunningMean(self._averaged.flat, settings.weight_exponent)
        self._steps, self._losses = 0, {"advantage": 0.0, "average": 0.0}

    @abstractmethod
    def _start(self) -> list[TowerPair]:
        """The networks that play come first. The mean of the last ones is the average."""

    @abstractmethod
    def _learn(self, step: _Step) -> None: ...

    def update(self, player: int, iteration: int) -> UpdateReport:
        sampler, team, started = self._sampler, self._team, time.perf_counter()
        rng = Stream.UPDATE.random(self._seed, player, iteration, team.rank)
        boards = sampler.settings.boards
        # For each member, or a large team would store a network every few steps.
        steps = math.ceil(sampler.settings.traversals_in(iteration) / boards)
        decisions, sync, self._fit_seconds = 0, self._settings.advantage.sync, 0.0
        for step in range(steps):
            if step % _SETTLE_EVERY == 0:
                sampler.lines.settle()
            if all(map(math.isfinite, self._losses.values())):  # else wait to tell the others
                self._step(draw := sampler.draw(rng))
                decisions += len(draw.decisions.nodes)
            if (steps - 1 - step) % sync == 0:
                self._agree(player, iteration)
        team.sum_(self._mean.flat.div_(team.size))
        return UpdateReport(
            fit=self.report(self.current(player), self._losses["advantage"]),
            traversals=steps * boards,
            decisions=decisions * sampler.hands,
            traverse_seconds=time.perf_counter() - started - self._fit_seconds,
            fit_seconds=self._fit_seconds,
            resident_bytes=psutil.Process().memory_info().rss,
        )

    def current(self, player: int) -> SavedNetwork:
        return self._playing.network(player, self._playing.flat)

    def average(self, player: int, iteration: int) -> FitReport:
        return self.report(self._averaged.network(player, self._mean.flat), self._losses["average"])

    def snapshot(self, player: int) -> Snapshot:
        """The first seat's holds what the seats share."""
        state = {}
        if player == 0:
            state = dict(as_arrays(self._state()))
            state |= {"steps": np.array([self._steps]), **self._sampler.save(player)}
            state["losses"] = np.array(list(self._losses.values()))
        nothing = SavedMemory(empty_samples(self._sampler.rows))
        return Snapshot(self.current(player).weights, nothing, nothing, state)

    def can_restore(self, snapshot: Snapshot) -> bool:
        own, stored = self.current(0).weights, snapshot.network
        return all(name in stored and stored[name].shape == own[name].shape for name in own)

    def restore(self, player: int, iteration: int, parts: Sequence[Snapshot]) -> None:
        if player == 0:
            state = parts[0].other
            overwrite(self._state(), state)
            self._steps = int(state["steps"][0])
            self._losses = dict(zip(self._losses, state["losses"].tolist(), strict=True))
            self._sampler.restore(player, state)

    def _new_towers(self, fit: FitSettings, softmax: bool, stream: Stream) -> TowerPair:
        spec = choose_spec(self._sampler.rows, fit.network, fit.hidden, softmax)
        network = make_network(self._sampler.game, spec, self._device)
        return TowerPair(network.reset(stream.random(self._seed, 0)))

    def _step(self, draw: Draw) -> None:
        sampler, inputs, arrays = self._sampler, self._inputs(draw), self._sampler.arrays(draw)
        decay = 1 / math.sqrt(1 + self._steps / _FULL_RATE_STEPS)
        self._steps += 1
        self._playing.forward(inputs, arrays.outputs)
        play_rows(arrays.outputs, draw.decisions.counts, self._playing.softmax, arrays.strategy)
        walked = sampler.walk(draw, arrays, sampler.settings.tremble * decay)
        started = time.perf_counter()
        self._learn(_Step(inputs, draw.decisions, arrays, walked, decay))
        self._fit_seconds += time.perf_counter() - started

    def _descend(self, section: str, step: _Step, errors: Floats, number: int) -> None:
        """The networks of that section of the config, for the `number`th time."""
        towers = self._playing if section == "advantage" else self._averaged
        towers.backward(step.inputs, errors)
        self._losses[section] = loss = float(towers.gradient.square().mean())
        if math.isfinite(loss):
            towers.step(getattr(self._settings, section).learning_rate * step.decay, number)

    def _agree(self, player: int, iteration: int) -> None:
        """Members step alone, and then take the mean of their parameters."""
        team, started = self._team, time.perf_counter()
        for section, loss in zip(self._losses, totals(team, *self._losses.values()), strict=True):
            require_finite(loss, section, player, iteration)
        for towers in self._towers:
            team.sum_(towers.flat.div_(team.size))
        self._fit_seconds += time.perf_counter() - started

    def _inputs(self, draw: Draw) -> TowerInputs:
        def sent(array: Floats | Indices) -> Tensor:
            return torch.tensor(array, device=self._device)

        words, (nodes, seats, *_) = draw.block.words, draw.decisions
        cards = self._sampler.rows.hand_features(words.ravel()).reshape(
            len(words), words[0].size, -1
        )
        places = seats.argsort(kind="stable").argsort()[draw.deciding]
        return TowerInputs(
            sent(cards),
            betting=[sent(self._sampler.betting(nodes[seats == seat])) for seat in (0, 1)],
            actions=sent(
                places * self._sampler.rows.actions + self._sampler.tree.action[draw.children]
            ),
            round_rows=draw.subtree.round_rows[: len(words) + 1].tolist(),
        )

    def _state(self) -> dict[str, Tensor]:
        tensors = [self._mean.flat, *(part for one in self._towers for part in one.state())]
        return {f"towers{index}": tensor for index, tensor in enumerate(tensors)}


class BlockRegretMatching(BlockAlgorithm):
    """The advantage networks hold cumulative regrets, and average networks follow their play."""

    def _start(self) -> list[TowerPair]:
        return [
            self._new_towers(self._settings.advantage, False, Stream.ADVANTAGE_START),
            self._new_towers(self._settings.average, True, Stream.AVERAGE_START),
        ]

    def _learn(self, step: _Step) -> None:
        outputs, strategy, regrets, *_ = step.arrays
        slack = np.float32(self._settings.advantage.slack or math.inf)
        weights = step.weights(_FOR_REGRETS)
        regret_errors(regrets, outputs, step.scales, np.float32(_PULL), slack, weights)
        self._descend("advantage", step, regrets, self._steps)

        if self._steps % _AVERAGE_EVERY == 1:
            number = 1 + self._steps // _AVERAGE_EVERY
            self._averaged.forward(step.inputs, outputs)
            play_rows(outputs, step.decisions.counts, True, outputs)
            strategy_errors(outputs, strategy, step.weights(_FOR_AVERAGE))
            self._descend("average", step, outputs, number)
            self._mean.add(number)


class BlockHedge(BlockAlgorithm):
    """The networks hold logits. The mean of their parameters beats a fitted average network."""

    def _start(self) -> list[TowerPair]:
        sampler, rng = self._sampler, Stream.ADVANTAGE_START.random(self._seed, 1)
        towers = self._new_towers(self._settings.advantage, True, Stream.ADVANTAGE_START)
        cards = [self._inputs(sampler.draw(rng)).cards for _ in range(_BLOCKS_TO_WHITEN)]
        by_seat = [sampler.tree.decisions_of(seat) for seat in (0, 1)]
        betting = [sampler.betting(own[:: 1 + len(own) // _DECISIONS_TO_WHITEN]) for own in by_seat]
        towers.whiten(torch.cat(cards, dim=1), list(map(torch.tensor, betting)))
        return [towers]

    def _learn(self, step: _Step) -> None:
        outputs, strategy, regrets, *_ = step.arrays
        temperature = np.float32(self._sampler.settings.temperature * step.decay**_COOLING)
        weights = step.weights(_FOR_REGRETS)
        hedge_errors(regrets, outputs, strategy, step.scales, temperature, weights)
        self._descend("advantage", step, regrets, self._steps)
        self._mean.add(self._steps)


def _floats(values: Doubles) -> Floats:
    return values.astype(np.float32)
