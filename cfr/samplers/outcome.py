"""Outcome sampling with a learned baseline (DREAM: Steinberger, Lerer and Brown 2020).

A traversal is one episode, so no state is copied, and the cost is linear in the game's length.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from cfr.draws import Stream
from cfr.fitting.fit import require_finite
from cfr.networks.building import choose_spec, make_row_network
from cfr.networks.spec import NetworkSpec
from cfr.samplers.baseline import Baseline
from cfr.samplers.sampler import Sampler, Sink, State, Stepper, Walk, uniform
from cfr.samplers.settings import OutcomeSettings
from cfr.samples import Samples
from cfr.team import Team
from games.common.compiling import njit
from games.game import Doubles, Floats, Game, Indices, Keys, Mask, States
from games.histories import Histories, Witness
from games.keys import Groups, group_keys

_LEAST_REACH = 1e-12  # keeps a weight within float32


class _Level(NamedTuple):
    """N states, which make S sample rows. The baseline tells C cases apart where they are own."""

    episodes: Indices  # [N]
    sample: Indices  # [N]
    case: Indices  # [N]
    actions: Indices  # [N]
    weights: Doubles  # [N]
    rewards: Floats  # [N] the traverser's
    own: Mask  # [S]
    strategy: Floats  # [S, A]
    sampling: Floats  # [S, A] what the actions were drawn from
    keys: Keys  # [own S, K]
    cases: Keys  # [C, any]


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
            network = make_row_network(self._baseline_game, self._baseline_spec(), device)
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
        loss = self.baselines[player].refit(iteration, rng)
        require_finite(loss, "sampler.baseline", player, iteration)

    def save(self, player: int) -> State:
        return self.baselines[player].save()

    def restore(self, player: int, state: State) -> None:
        self.baselines[player].restore(state)

    @cached_property
    def _baseline_game(self) -> Game:
        return Histories(self.game) if self.settings.baseline.history else self.game

    def _baseline_spec(self) -> NetworkSpec:
        settings = self.settings.baseline
        return choose_spec(self._baseline_game, settings.network, settings.hidden)

    def _play(
        self, walk: Walk, stepper: Stepper, states: States, strategies: Sink | None
    ) -> list[_Level]:
        game, epsilon, levels = self.game, np.float32(self.settings.epsilon), []
        episodes, reach = np.arange(len(states)), np.ones(len(states))
        records_own, seen = self.recorded_seat(walk) == walk.traverser, self._baseline_game
        witness = (
            Witness(seen, walk.traverser, len(states)) if isinstance(seen, Histories) else None
        )
        while len(states):
            walk.decisions += len(states)
            infosets = group_keys(keys := game.keys(states))
            own = (seats := game.seats(infosets.keys)) == walk.traverser
            strategy = walk.profile(infosets.keys)
            exploring = strategy + epsilon * (uniform(game.legal(infosets.keys)) - strategy)
            sampling = np.where(own[:, None], exploring, strategy)
            acting = np.flatnonzero(own[infosets.of_row])
            known = witness.keys(episodes[acting], states[acting]) if witness else keys[acting]
            cases = group_keys(known)
            actions, children = stepper.follow(states, infosets, sampling)
            if witness:
                witness.see(episodes, seats[infosets.of_row], keys, actions)

            sample, group = stepper.sample_rows(infosets)
            case, earned = np.zeros_like(sample), children.rewards[:, walk.traverser]
            case[acting] = cases.of_row
            level = _Level(
                *(episodes, sample, case, actions, 1 / reach, earned),
                *(own[group], strategy[group], sampling[group]),
                keys=infosets.keys[group[own[group]]],
                cases=cases.keys,
            )
            levels.append(level)
            if strategies:
                rows = Samples(infosets.keys[group], level.strategy, _visits(level))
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
        onward[level.episodes] += level.rewards
        if not len(level.keys):
            return
        trace, expected = self.settings.trace, baseline.values(level.cases)
        sums, surprises, taken = _correct(
            *level[:5], *level[6:9], expected, onward, -1.0 if trace is None else trace
        )
        baseline.record(level.cases, expected, surprises, taken)
        visits = _visits(level)[level.own]
        values = sums[level.own] / visits[:, None]
        values -= np.einsum("na,na->n", level.strategy[level.own], values)[:, None]
        legal = self.game.legal(level.keys)
        advantages(Samples(level.keys, (values * legal).astype(np.float32), visits))


def _own_chance(infosets: Groups, own: Mask, sampling: Floats, actions: Indices) -> Floats:
    return np.where(own[infosets.of_row], sampling[infosets.of_row, actions], 1)


def _visits(level: _Level) -> Floats:
    return np.bincount(level.sample, level.weights).astype(np.float32)


@njit(cache=True, error_model="numpy")
def _correct(
    episodes: Indices,
    sample: Indices,
    case: Indices,
    actions: Indices,
    weights: Doubles,
    own: Mask,
    strategy: Floats,
    sampling: Floats,
    expected: Floats,
    onward: Doubles,
    trace: float,
) -> tuple[Doubles, Doubles, Doubles]:
    """Weighted sums: [S, A] of the actions' values, [C, A] of how far returns beat the baseline,
    and [C, A] of the weights themselves."""
    sums = np.zeros(strategy.shape)
    surprises, taken = np.zeros(expected.shape), np.zeros(expected.shape)
    for state in range(len(episodes)):
        episode, row, action, weight = (
            episodes[state],
            sample[state],
            actions[state],
            weights[state],
        )
        if own[row]:
            predicted = expected[case[state]]
            surprise = onward[episode] - predicted[action]
            surprises[case[state], action] += weight * surprise
            taken[case[state], action] += weight
            sums[row, action] += weight * surprise / sampling[row, action]
            ratio = strategy[row, action] / sampling[row, action]
            value = (ratio if trace < 0 else trace * min(ratio, 1.0)) * surprise
            for other in range(len(predicted)):
                sums[row, other] += weight * predicted[other]
                value += np.float64(strategy[row, other]) * predicted[other]
            onward[episode] = value
    return sums, surprises, taken
