"""Outcome sampling with a learned baseline (DREAM: Steinberger, Lerer and Brown 2020).

A traversal is one episode, so no state is copied, and the cost is linear in the game's length.
"""

from typing import NamedTuple

import numpy as np

from cfr.draws import Stream
from cfr.fitting.fit import fit, require_finite
from cfr.fitting.settings import FitSettings
from cfr.networks.building import choose_spec, make_row_network
from cfr.networks.network import RowNetwork
from cfr.networks.spec import NetworkSpec
from cfr.samplers.episodes import MoveRows
from cfr.samplers.sampler import Sampler, Sink, State, Stepper, Walk, uniform
from cfr.samplers.settings import OutcomeSettings
from cfr.samples import Samples, concatenate, empty_samples
from cfr.team import Team, merge_across
from games.common.compiling import njit
from games.game import Doubles, Floats, Indices, Keys, Mask, States
from games.keys import Groups, group_keys

_LEAST_REACH = 1e-12  # keeps a weight within float32


class Baseline:
    """It is fitted after the traversals that use it, so its errors add noise and no bias."""

    def __init__(self, network: RowNetwork, settings: FitSettings, team: Team) -> None:
        self.network = network
        self._settings = settings
        self._team = team
        self._moves = MoveRows(network.game)
        self._fresh = [empty_samples(self._moves)]

    def values(self, keys: Keys) -> Floats:
        return self.network.outputs_at(keys)

    def record(self, keys: Keys, expected: Floats, surprises: Doubles, taken: Doubles) -> None:
        """[N, A] `surprises` are sums over visits whose weights add up to `taken`."""
        rows, actions = moves = np.nonzero(taken)
        returns = expected[moves] + surprises[moves] / taken[moves]
        self._fresh.append(self._moves.samples(keys[rows], actions, returns, taken[moves]))

    def refit(self, rng: np.random.Generator) -> float:
        """To what was recorded since the last fit. The whole team calls this. Returns the loss."""
        rows, self._fresh = concatenate(self._fresh), [empty_samples(self._moves)]
        rows = merge_across(self._team, rows)
        # By the root of their visits: the actions that are seldom tried are the ones to get right.
        rows = rows._replace(weights=np.sqrt(rows.weights))
        return fit(self.network, self._moves, rows, self._settings, self._team, rng)


class _Level(NamedTuple):
    """N states, which make S sample rows."""

    episodes: Indices  # [N]
    sample: Indices  # [N]
    actions: Indices  # [N]
    weights: Doubles  # [N]
    rewards: Floats  # [N] the traverser's
    keys: Keys  # [S, K]
    own: Mask  # [S]
    strategy: Floats  # [S, A]
    sampling: Floats  # [S, A] what the actions were drawn from


class OutcomeSampler(Sampler[OutcomeSettings]):
    """Without a `trace`, its samples estimate counterfactual regrets as external sampling's do.

    With one, a return leans on the baseline as in Retrace (Munos et al. 2016), and all visits weigh
    the same: over many steps, the exact importance weights would explode.
    """

    def require_suitable(self) -> None:
        self._baseline_spec()

    def begin(self, seed: int, team: Team, device: str) -> None:
        self.baselines = []
        for seat in range(self.game.players):
            network = make_row_network(self.game, self._baseline_spec(), device)
            network.reset(Stream.BASELINE_START.random(seed, seat))
            self.baselines.append(Baseline(network, self.settings.baseline, team))

    def sample_regrets(self, walk: Walk, advantages: Sink, strategies: Sink | None = None) -> None:
        stepper = Stepper(self.game, self.settings, walk.rng)
        for states in stepper.starts(walk.traversals):
            levels, onward = self._play(walk, stepper, states, strategies), np.zeros(len(states))
            while levels:
                self._back_up(self.baselines[walk.traverser], levels.pop(), onward, advantages)

    def recorded_seat(self, walk: Walk) -> int | None:
        # With a trace, weights are not exact anyway, and rollouts would double the cost.
        if self.game.players == 1 or not (walk.self_play or self.settings.trace is None):
            return walk.traverser
        return super().recorded_seat(walk)

    def learn(self, player: int, iteration: int, rng: np.random.Generator) -> None:
        require_finite(self.baselines[player].refit(rng), "sampler.baseline", player, iteration)

    def save(self, player: int) -> State:
        weights = self.baselines[player].network.save().weights
        return {f"baseline.{name}": value for name, value in weights.items()}

    def restore(self, player: int, state: State) -> None:
        weights = {name.removeprefix("baseline."): value for name, value in state.items()}
        self.baselines[player].network.load(weights)

    def _baseline_spec(self) -> NetworkSpec:
        return choose_spec(self.game, self.settings.baseline.network, self.settings.baseline.hidden)

    def _play(
        self, walk: Walk, stepper: Stepper, states: States, strategies: Sink | None
    ) -> list[_Level]:
        game, epsilon, levels = self.game, np.float32(self.settings.epsilon), []
        episodes, reach = np.arange(len(states)), np.ones(len(states))
        records_own = self.recorded_seat(walk) == walk.traverser
        while len(states):
            walk.decisions += len(states)
            infosets = group_keys(game.keys(states))
            own = game.seats(infosets.keys) == walk.traverser
            strategy = walk.profile(infosets.keys)
            exploring = strategy + epsilon * (uniform(game.legal(infosets.keys)) - strategy)
            sampling = np.where(own[:, None], exploring, strategy)
            actions, children = stepper.follow(states, infosets, sampling)

            sample, group = stepper.sample_rows(infosets)
            by_state = episodes, sample, actions, 1 / reach, children.rewards[:, walk.traverser]
            by_sample = infosets.keys[group], own[group], strategy[group], sampling[group]
            levels.append(level := _Level(*by_state, *by_sample))
            if strategies:
                rows = Samples(level.keys, level.strategy, _visits(level))
                strategies(rows.take(np.flatnonzero(level.own == records_own)))
            if self.settings.trace is None:
                reach = reach * _own_chance(infosets, own, sampling, actions)
            live = np.flatnonzero(~children.done)
            states, episodes = children.states.take(live, axis=0), episodes[live]
            reach = np.maximum(reach[live], _LEAST_REACH)
        return levels

    def _back_up(
        self, baseline: Baseline, level: _Level, onward: Doubles, advantages: Sink
    ) -> None:
        """`onward` is each episode's estimated value after this level, and then before it."""
        own, trace = np.flatnonzero(level.own), self.settings.trace
        keys, expected = level.keys[own], np.zeros_like(level.strategy)
        expected[own] = baseline.values(keys)
        surprises, taken = _correct(
            *level[:5], *level[6:], expected, onward, -1.0 if trace is None else trace
        )
        if not len(own):
            return
        expected, surprises, taken = expected[own], surprises[own], taken[own]
        baseline.record(keys, expected, surprises, taken)
        visits, sampling = _visits(level)[own], level.sampling[own]
        values = expected + surprises / np.where(sampling > 0, sampling * visits[:, None], 1)
        values -= np.einsum("na,na->n", level.strategy[own], values)[:, None]
        advantages(Samples(keys, (values * self.game.legal(keys)).astype(np.float32), visits))


def _own_chance(infosets: Groups, own: Mask, sampling: Floats, actions: Indices) -> Floats:
    return np.where(own[infosets.of_row], sampling[infosets.of_row, actions], 1)


def _visits(level: _Level) -> Floats:
    return np.bincount(level.sample, level.weights).astype(np.float32)


@njit(cache=True, error_model="numpy")
def _correct(
    episodes: Indices,
    sample: Indices,
    actions: Indices,
    weights: Doubles,
    rewards: Floats,
    own: Mask,
    strategy: Floats,
    sampling: Floats,
    expected: Floats,
    onward: Doubles,
    trace: float,
) -> tuple[Doubles, Doubles]:
    """[S, A] weighted sums of how far returns beat the baseline, and of the weights themselves."""
    surprises, taken = np.zeros(expected.shape), np.zeros(expected.shape)
    for state in range(len(episodes)):
        episode, row, action = episodes[state], sample[state], actions[state]
        onward[episode] += rewards[state]
        if own[row]:
            surprise = onward[episode] - expected[row, action]
            surprises[row, action] += weights[state] * surprise
            taken[row, action] += weights[state]
            ratio = strategy[row, action] / sampling[row, action]
            value = (ratio if trace < 0 else trace * min(ratio, 1.0)) * surprise
            for other in range(expected.shape[1]):
                value += np.float64(strategy[row, other]) * expected[row, other]
            onward[episode] = value
    return surprises, taken
