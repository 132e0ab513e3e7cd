"""A learned best response: train against a fixed policy, then measure what that gains."""

import time
from typing import NamedTuple

import numpy as np
import torch

from arena.pool import Pool
from arena.settings import MatchmakerSettings
from cfr.evaluators.estimate import Estimate
from cfr.evaluators.match import RUNOUTS
from cfr.parallel import Threads
from cfr.policies.network_policies import NetworkPolicy
from cfr.policies.play import play_episodes
from cfr.policies.policy import Greedy, Policy
from cfr.policies.table import tabulated
from cfr.settings import AlgorithmSettings
from games.game import Doubles, Report
from games.registry import EnvBuilder
from workers.learner import Learner

_FIXED = MatchmakerSettings.model_validate(
    {"pool": [{"key": "policy", "player": "policy", "p_deterministic_training": 0}]}
)
_DEALS_A_CHUNK = 50_000


class Effort(NamedTuple):
    iterations: float
    seconds: float


class Gain(NamedTuple):
    value: list[float]  # the policy's own, by seat
    lower_bound: Estimate  # the mean over seats
    hands: int


def learn_response(
    env: EnvBuilder,
    settings: AlgorithmSettings,
    policy: Policy,
    effort: Effort,
    seed: int,
    report: Report,
) -> Policy:
    """On one core. It takes the last networks' best actions, as mixing gains nothing here."""
    players, threads = policy.game.players, torch.get_num_threads()
    pool = Pool(_FIXED, {"policy": lambda: policy}) if players > 1 else Pool()
    learner = Learner(env, settings, seed, pool=pool, averages=False)
    try:
        learner.warm_up()
        started, iteration, done = time.monotonic(), 0, 0.0
        while done < 1:
            iteration += 1
            networks = [learner.update(seat, iteration).fit.network for seat in range(players)]
            spent = time.monotonic() - started
            done = max(iteration / effort.iterations, spent / effort.seconds)
            report("learning a best response", min(done, 1))
    finally:
        torch.set_num_threads(threads)
    return Greedy(NetworkPolicy(env.build(), "response", iteration, networks))


def measure_gain(policy: Policy, response: Policy, hands: int, seed: int, threads: Threads) -> Gain:
    """Each deal is played by the policy alone, and then with the response in each seat."""
    game, policy = policy.game.with_runouts(RUNOUTS), tabulated(policy)
    seats, limit = range(game.players), game.batch_limit or _DEALS_A_CHUNK
    deals = max(2, -(-hands // game.players))

    def returns(first: int) -> Doubles:
        """[1 + P, deals, P]"""
        lineups = [[response if seat == own else policy for seat in seats] for own in (-1, *seats)]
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
    return Gain(alone.mean(axis=0).tolist(), Estimate.of(gains), deals * game.players)
