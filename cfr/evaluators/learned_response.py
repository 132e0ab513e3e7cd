"""A learned best response: train against a fixed policy, then measure what that gains."""

import math
import time
from typing import NamedTuple

import numpy as np
import torch

from cfr.algorithms.algorithm import warm_up
from cfr.algorithms.deep_cfr import DeepCfr
from cfr.evaluators.duplicate import RUNOUTS
from cfr.evaluators.estimate import Estimate
from cfr.evaluators.evaluator import Evaluator, Measurement
from cfr.evaluators.match import usual_hands
from cfr.parallel import Threads
from cfr.policies.network_policies import NetworkPolicy
from cfr.policies.play import play_episodes
from cfr.policies.policy import Greedy, Policy, Profile, TrainingMatch, by_seat
from cfr.policies.table import tabulated
from games.game import Doubles, Floats, Keys, Report, with_less_luck

_DEALS_A_CHUNK = 50_000


class LearnedResponse(Evaluator):
    measure = "lower_bound"
    title = "learned best response"
    options = ("hands", "seed", "minutes", "iterations")

    def evaluate(self, policy: Policy, threads: Threads) -> Measurement:
        policy, before = tabulated(policy), torch.get_num_threads()
        torch.set_num_threads(1)  # as a Learner has it
        try:
            response = self._learn(policy, threads.report)
        finally:
            torch.set_num_threads(before)
        return self._gain(policy, response, threads)

    def _learn(self, policy: Policy, report: Report) -> Policy:
        """It takes the last networks' best actions, as mixing gains nothing here."""
        game, settings, training = self.game, self.settings, self.training()
        iterations = settings.iterations or math.inf
        seconds = 60 * (settings.minutes or (math.inf if settings.iterations else 1))
        opponents = _FixedOpponent(policy) if game.players > 1 else None
        algorithm = DeepCfr(game, training, settings.seed, opponents, averages=False)
        warm_up(game, training)
        started, iteration, done = time.monotonic(), 0, 0.0
        while done < 1:
            iteration += 1
            reports = [algorithm.update(seat, iteration) for seat in range(game.players)]
            done = max(iteration / iterations, (time.monotonic() - started) / seconds)
            report("learning a best response", min(done, 1))
        networks = [one.fit.network for one in reports]
        return Greedy(NetworkPolicy(game, "response", iteration, networks))

    def _gain(self, policy: Policy, response: Policy, threads: Threads) -> Measurement:
        """Each deal is played by the policy alone, and then with the response in each seat."""
        game, seed = with_less_luck(self.game, RUNOUTS), self.settings.seed
        seats, limit = range(game.players), game.batch_limit or _DEALS_A_CHUNK
        deals = max(2, math.ceil((self.settings.hands or usual_hands(game)) / game.players))
        lineups = [[response if seat == own else policy for seat in seats] for own in (-1, *seats)]

        def returns(first: int) -> Doubles:
            """[1 + P, deals, P]"""
            count = min(limit, deals - first)
            return np.stack(
                [
                    play_episodes(game, one, count, np.random.default_rng([seed, first]))
                    for one in lineups
                ]
            )

        chunks = threads.map("playing the response", returns, range(0, deals, limit))
        alone, *deviating = np.concatenate(list(chunks), axis=1) * game.unit.per_payoff
        gains = np.mean([deviating[seat][:, seat] - alone[:, seat] for seat in seats], axis=0)
        return Measurement(Estimate.of(gains), deals * game.players, alone.mean(axis=0).tolist())


class _FixedOpponent(NamedTuple):
    """The `Opponents` of a response: one policy in all other seats."""

    policy: Policy

    def matches(
        self, player: int, traversals: int, latest: Profile, draw: float, rng: np.random.Generator
    ) -> list[TrainingMatch]:
        opponent = self.policy.for_one_match(rng)

        def fixed(keys: Keys) -> Floats:
            return opponent.at_keys(keys).astype(np.float32)

        def profile(keys: Keys) -> Floats:
            return by_seat(opponent.game, keys, lambda seat: latest if seat == player else fixed)

        return [TrainingMatch(profile, traversals, self_play=False)]
