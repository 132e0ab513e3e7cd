"""Deep CFR on `towers` networks, with one gradient step for each block and no memory of rows.

The advantage networks hold the cumulative regrets, and the average networks follow their play.
With Hedge, the mean of the advantage networks' own parameters is a better average than that.
docs/algorithms.md explains the weights.
"""

import math
import time
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import psutil
import torch
from torch import Tensor

from cfr.algorithms.algorithm import ALONE, ON_CPU, BaseAlgorithm
from cfr.algorithms.reports import AverageCost, FitReport, UpdateReport
from cfr.algorithms.settings import AlgorithmSettings, Devices
from cfr.algorithms.snapshot import Snapshot, as_arrays, overwrite
from cfr.draws import Stream
from cfr.fitting.fit import require_finite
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
from cfr.poker.blueprint.blocks.sampler import BlockSampler, Decisions, Draw
from cfr.poker.blueprint.blocks.tower_pair import TowerInputs, TowerPair
from cfr.poker.blueprint.settings import BlockSettings
from cfr.policies.policy import Opponents
from cfr.regret_matching import play_rows
from cfr.samples import empty_samples
from cfr.team import Team, totals
from games.game import Doubles, Floats, Game, Indices

_FULL_RATE_STEPS = 300  # after these, learning rates and trembles fall as one over the root
_COOLING = 0.6  # the temperature falls as the learning rates do, to this power
_BLOCKS_TO_WHITEN = 20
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


class TowerCfr(BaseAlgorithm):
    """Both seats learn from every block, so an update is simply half of an iteration."""

    def __init__(
        self,
        game: Game,
        settings: AlgorithmSettings,
        seed: int,
        opponents: Opponents | None = None,
        *,
        team: Team = ALONE,
        devices: Devices = ON_CPU,
    ) -> None:
        super().__init__(game, settings, seed, opponents, team=team, devices=devices)
        assert isinstance(settings.sampler, BlockSettings)
        self._sampler = sampler = BlockSampler(game, settings.sampler)
        self._rows, self._device = sampler.rows, devices.fitting

        def towers(fit: FitSettings, softmax: bool, stream: Stream) -> TowerPair:
            spec = choose_spec(sampler.rows, fit.network, fit.hidden, softmax)
            return TowerPair(make_network(game, spec, self._device).reset(stream.random(seed, 0)))

        tree = sampler.tree
        known = self._rows.decision_features(tree.keys(tree.decisions, game.key_words))
        self._betting = np.zeros((len(tree.round), known.shape[1]), np.float32)  # by node
        self._betting[tree.decisions] = known
        self._is_hedge = settings.sampler.temperature > 0
        self._towers = [towers(settings.advantage, self._is_hedge, Stream.ADVANTAGE_START)]
        if self._is_hedge:
            self._whiten(self._towers[0], Stream.ADVANTAGE_START.random(seed, 1))
        else:
            self._towers.append(towers(settings.average, True, Stream.AVERAGE_START))
        self._regrets, self._averaged = self._towers[0], self._towers[-1]
        self._average = self._averaged.flat.clone()  # a running mean of its parameters
        self._steps, self._losses = 0, {"advantage": 0.0, "average": 0.0}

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
        team.sum_(self._average.div_(team.size))
        return UpdateReport(
            fit=self.report(self.current(player), self._losses["advantage"]),
            traversals=steps * boards,
            decisions=decisions * sampler.hands,
            traverse_seconds=time.perf_counter() - started - self._fit_seconds,
            fit_seconds=self._fit_seconds,
            resident_bytes=psutil.Process().memory_info().rss,
        )

    def current(self, player: int) -> SavedNetwork:
        return self._regrets.network(player, self._regrets.flat)

    def fit_average(self, player: int, iteration: int, steps: int) -> FitReport:
        """It is always up to date."""
        return self.report(self._averaged.network(player, self._average), self._losses["average"])

    def average_cost(self, iteration: int) -> AverageCost:
        return AverageCost(fixed=0.0, per_step=0.0)

    def snapshot(self, player: int) -> Snapshot:
        """The first seat's holds what the seats share."""
        state = {}
        if player == 0:
            state = dict(as_arrays(self._state()))
            state |= {"steps": np.array([self._steps]), **self._sampler.save(player)}
            state["losses"] = np.array(list(self._losses.values()))
        nothing = SavedMemory(empty_samples(self._rows))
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

    def _whiten(self, towers: TowerPair, rng: np.random.Generator) -> None:
        sampler = self._sampler
        cards = [self._inputs(sampler.draw(rng)).cards for _ in range(_BLOCKS_TO_WHITEN)]
        betting = [torch.tensor(self._betting[sampler.tree.decisions_of(seat)]) for seat in (0, 1)]
        towers.whiten(torch.cat(cards, dim=1), betting)

    def _step(self, draw: Draw) -> None:
        settings, decisions, inputs = self._settings, draw.decisions, self._inputs(draw)
        outputs, strategy, regrets, *_ = arrays = self._sampler.arrays(draw)
        decay = 1 / math.sqrt(1 + self._steps / _FULL_RATE_STEPS)
        self._steps += 1

        def learn(section: str, towers: TowerPair, errors: Floats, number: int) -> None:
            towers.backward(inputs, errors)
            self._losses[section] = loss = float(towers.gradient.square().mean())
            if math.isfinite(loss):
                towers.step(getattr(settings, section).learning_rate * decay, number)

        # 1. Both seats play the block, which gives their regrets.
        self._regrets.forward(inputs, outputs)
        play_rows(outputs, decisions.counts, self._is_hedge, strategy)
        means, sizes = self._sampler.walk(draw, arrays, self._sampler.settings.tremble * decay)

        # 2. The advantage networks add those regrets to their outputs.
        started, scales = time.perf_counter(), _floats(1 / sizes)
        weights = _weights(decisions, arrays.reach, means, _FOR_REGRETS)
        if self._is_hedge:
            temperature = np.float32(self._sampler.settings.temperature * decay**_COOLING)
            hedge_errors(regrets, outputs, strategy, scales, temperature, weights)
        else:
            slack = np.float32(settings.advantage.slack or math.inf)
            regret_errors(regrets, outputs, scales, np.float32(_PULL), slack, weights)
        learn("advantage", self._regrets, regrets, self._steps)

        # 3. The average takes in what was played.
        if self._is_hedge:
            self._add_to_average(self._steps)
        elif self._steps % _AVERAGE_EVERY == 1:
            number = 1 + self._steps // _AVERAGE_EVERY
            self._averaged.forward(inputs, outputs)
            play_rows(outputs, decisions.counts, True, outputs)
            weights = _weights(decisions, arrays.reach, means, _FOR_AVERAGE)
            strategy_errors(outputs, strategy, weights)
            learn("average", self._averaged, outputs, number)
            self._add_to_average(number)
        self._fit_seconds += time.perf_counter() - started

    def _add_to_average(self, number: int) -> None:
        exponent = self._settings.weight_exponent
        self._average.lerp_(self._averaged.flat, (exponent + 1) / (exponent + number))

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
        cards = self._rows.hand_features(words.ravel()).reshape(len(words), words[0].size, -1)
        places = seats.argsort(kind="stable").argsort()[draw.deciding]
        return TowerInputs(
            sent(cards),
            betting=[sent(self._betting[nodes[seats == seat]]) for seat in (0, 1)],
            actions=sent(places * self._rows.actions + self._sampler.tree.action[draw.children]),
            round_rows=draw.subtree.round_rows[: len(words) + 1].tolist(),
        )

    def _state(self) -> dict[str, Tensor]:
        tensors = [self._average, *(part for one in self._towers for part in one.state())]
        return {f"towers{index}": tensor for index, tensor in enumerate(tensors)}


def _weights(
    decisions: Decisions, reach: Floats, means: Doubles, emphasis: _Emphasis
) -> HandWeights:
    own, other, pot, even = emphasis
    weights = decisions.own_usual**own * decisions.other_usual**other * decisions.pots**pot
    weights /= decisions.chances
    typical = (means[decisions.own_row] + decisions.own_usual) / 2
    shares = _floats(weights * even), _floats(weights * (1 - even) / typical)
    return HandWeights(decisions.counts, decisions.own_row, reach, *shares)


def _floats(values: Doubles) -> Floats:
    return values.astype(np.float32)
