"""Neural Fictitious Self-Play (Heinrich and Silver 2016), a batch of episodes at a time."""

from collections.abc import Sequence

import numpy as np

from cfr.algorithms.episodic import Algorithm
from cfr.algorithms.reports import FitReport
from cfr.algorithms.settings import NfspSettings
from cfr.algorithms.snapshot import Snapshot
from cfr.fitting.fit import fit, require_finite
from cfr.memories.reservoir import Replay, SavedMemory, WeightedReservoir, room_for
from cfr.policies.network_policies import strategy_of_rows
from cfr.samplers.episodes import MoveRows
from cfr.samplers.sampler import uniform
from cfr.samplers.settings import OutcomeSettings
from cfr.samples import Samples
from cfr.team import merge_across
from games.game import Floats, Keys
from games.keys import group_keys

_SHARP = 2.0**40  # a softmax over values times this plays the best action
_FEW_ROWS = 20_000  # merging so many in every update costs little, and keeps a small game's few


class Nfsp(Algorithm):
    """`advantage` describes the Q-networks, and `current` is their best response."""

    def start(self) -> None:
        game, settings, team = self.game, self._settings, self._team
        assert isinstance(settings.algorithm, NfspSettings)
        assert isinstance(settings.sampler, OutcomeSettings)
        self._anticipation = settings.algorithm.anticipation
        self._epsilon = settings.sampler.epsilon
        self._q = self._new_networks(settings.advantage, softmax=False)
        self._averages = self._new_networks(settings.average, settings.average.softmax)
        seats, self._rows = range(game.players), MoveRows(game)
        self._replays = [
            Replay(game, room_for(game, settings.algorithm.replay, team)) for _ in seats
        ]
        room = room_for(game, settings.average.memory, team)
        self._reservoirs = [WeightedReservoir(game, room) for _ in seats]

    def learn(self, player: int, iteration: int) -> float:
        settings, team, rng = self._settings, self._team, self.rng
        replay, reservoir = self._replays[player], self._reservoirs[player]

        # 1. In each episode, a seat plays its best response or else its average.
        shares = self._anticipation, 1 - self._anticipation
        moves = self._play(player, [self._exploring, self._average], shares)
        replay.add(moves.keys, moves.actions, moves.rewards, moves.following)

        # 2. Record what the best response did.
        seen = group_keys(moves.keys[moves.profiles == 0])
        weights = np.bincount(seen.of_row) * settings.iteration_weight(iteration)
        reservoir.add(Samples(seen.keys, self._best(seen.keys), weights.astype(np.float32)), rng)
        if len(reservoir) <= _FEW_ROWS:
            reservoir.merge()

        # 3. Q-learning. The network as it is before the fit serves as the target network.
        keys, actions, rewards, later, ends, visits = replay.transitions()
        onward = group_keys(later)
        values = self._q[player].outputs_at(onward.keys)
        best = np.where(self.game.legal(onward.keys), values, -np.inf).max(axis=1)[onward.of_row]
        targets = self._rows.samples(keys, actions, rewards + np.where(ends, 0, best), visits)
        targets = merge_across(team, targets)
        # By the root of their visits: the actions that are seldom tried are the ones to get right.
        targets = targets._replace(weights=np.sqrt(targets.weights))
        loss = fit(self._q[player], self._rows, targets, settings.advantage, team, rng)
        require_finite(loss, "advantage", player, iteration)

        # 4. Move the average network towards the recorded play.
        average = self._averages[player]
        error = fit(average, self.game, reservoir.contents(), settings.average, team, rng)
        require_finite(error, "average", player, iteration)

        self.policies[player].flat.copy_(self._q[player].flat)
        self.policies[player].scale_outputs(_SHARP)
        return loss

    def average(self, player: int, iteration: int) -> FitReport:
        return self.report(self._averages[player].save(), loss=0.0)

    def restore(self, player: int, iteration: int, parts: Sequence[Snapshot]) -> None:
        super().restore(player, iteration, parts)
        self._replays[player].restore([part.regrets for part in parts])
        self._reservoirs[player].restore([part.strategies for part in parts])

    def _memories(self, player: int) -> tuple[SavedMemory, SavedMemory]:
        return self._replays[player].save(), self._reservoirs[player].save()

    def _best(self, keys: Keys) -> Floats:
        return strategy_of_rows(keys, self.policies)

    def _exploring(self, keys: Keys) -> Floats:
        best = self._best(keys)
        return best + np.float32(self._epsilon) * (uniform(self.game.legal(keys)) - best)

    def _average(self, keys: Keys) -> Floats:
        return strategy_of_rows(keys, self._averages)
