"""A learned best response: train against a fixed policy, then measure what that gains."""

import math
import time
from collections.abc import Iterable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import torch

from cfr.algorithms.algorithm import algorithm_for, warm_up
from cfr.algorithms.deep_cfr import DeepCfr
from cfr.evaluators.duplicate import DEALS_A_CHUNK, Match, Schedule, play_deals
from cfr.evaluators.evaluator import Evaluator, Measurement
from cfr.evaluators.match import on_threads, play_match, usual_hands
from cfr.networks.network import RowNetwork
from cfr.parallel import Threads
from cfr.policies.network_policies import NetworkPolicy
from cfr.policies.policy import Greedy, Policy, Profile, TrainingMatch, by_seat
from cfr.policies.table import tabulated
from games.game import Doubles, Floats, Keys, Report

_SOFTENED = 0.25  # of its logits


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
        hands, kind = self.settings.hands or usual_hands(self.game), partial(_Deviations, response)
        match = play_match([policy], hands, self.settings.seed, on_threads(threads), kind)
        gain, *own = match.winnings
        return Measurement(gain, match.hands, [value.mean for value in own])

    def _learn(self, policy: Policy, report: Report) -> Policy:
        """It takes the last networks' best actions, as mixing gains nothing here."""
        game, settings, training = self.game, self.settings, self.training()
        iterations = settings.iterations or math.inf
        seconds = 60 * (settings.minutes or (math.inf if settings.iterations else 1))
        opponents = _FixedOpponent(policy) if game.players > 1 else None
        algorithm = algorithm_for(training)(game, training, settings.seed, opponents)
        assert isinstance(algorithm, DeepCfr)
        algorithm.averages = False
        _start_from(policy.for_one_match(np.random.default_rng(settings.seed)), algorithm.networks)
        warm_up(game, training)
        started, iteration, done = time.monotonic(), 0, 0.0
        while done < 1:
            iteration += 1
            reports = [algorithm.update(seat, iteration) for seat in range(game.players)]
            done = max(iteration / iterations, (time.monotonic() - started) / seconds)
            report("learning a best response", min(done, 1))
        networks = [one.fit.network for one in reports]
        return Greedy(NetworkPolicy(game, "response", iteration, networks))


def _start_from(policy: Policy, networks: Sequence[RowNetwork]) -> None:
    """A softened copy of the policy, if it has such logits, already plays the game well."""
    stored = policy.networks if isinstance(policy, NetworkPolicy) else ()
    for network, own in zip(networks, stored, strict=False):
        if network.spec.softmax and network.spec == own.spec:
            network.flat.copy_(own.flat)
            network.scale_outputs(_SOFTENED)


class _Deviations(Schedule[Doubles]):
    """Each deal is played by the policy alone, and then with the response in each seat."""

    task = "playing the response"

    def __init__(self, response: Policy, players: Sequence[Policy], hands: int, seed: int) -> None:
        seats = range(response.game.players)
        super().__init__(players, hands, seed, hands_a_deal=len(seats))
        self._lineups = [
            [response if seat == own else players[0] for seat in seats] for own in (-1, *seats)
        ]
        self._chunk = self.game.batch_limit or DEALS_A_CHUNK
        self.parts = math.ceil(self.deals / self._chunk)

    def play(self, part: int) -> Doubles:
        """[1 + P, deals, P]"""
        first = part * self._chunk
        deals, seed = min(self._chunk, self.deals - first), [self.seed, first]
        return np.stack([play_deals(self.game, one, deals, seed) for one in self._lineups])

    def result(self, played: Iterable[Doubles]) -> Match:
        """The winnings are the response's gain, and then the policy's own by seat."""
        alone, *deviating = np.concatenate(list(played), axis=1) * self.game.unit.per_payoff
        gains = [returns[:, seat] - alone[:, seat] for seat, returns in enumerate(deviating)]
        return self.summed_up([np.mean(gains, axis=0), *alone.T])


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
