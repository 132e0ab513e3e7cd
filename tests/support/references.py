"""Slow, plain references."""

import tracemalloc
from collections import defaultdict

import numpy as np

import sdcfr
from cfr.networks.building import choose_spec, make_network
from tests.support.toy_games import Weather


def game_named(name):
    return Weather() if name == "weather" else sdcfr.make_game(name)


def random_profile(game, seed):
    """A fixed, fully mixed strategy, as a function of keys."""

    def profile(keys):
        mass = np.zeros((len(keys), game.actions))
        for row, key in enumerate(keys):
            mass[row] = np.random.default_rng([seed, *key.tolist()]).random(game.actions) + 0.1
        mass *= game.legal(keys)
        return (mass / mass.sum(axis=1, keepdims=True)).astype(np.float32)

    return profile


def exact_regrets(game, profile, player):
    """Counterfactual regrets by key, and the player's value, from the textbook recursion."""
    regrets = defaultdict(lambda: np.zeros(game.actions))

    def value(state, others_reach):
        key = game.keys(state)
        own, legal, strategy = game.seats(key)[0] == player, game.legal(key)[0], profile(key)[0]
        values = np.zeros(game.actions)
        for action in np.flatnonzero(legal):
            _, chances, children = game.step_outcomes(state, np.array([action]))
            for chance, child, reward, done in zip(chances, *children, strict=True):
                reach = others_reach * chance * (1 if own else strategy[action])
                values[action] += chance * (
                    reward[player] + (0 if done else value(child[None], reach))
                )
        if own:
            regrets[tuple(key[0])] += others_reach * (values - strategy @ values) * legal
        return strategy @ values

    starts = zip(*game.start_outcomes(), strict=True)
    total = sum(chance * value(state[None], chance) for state, chance in starts)
    return dict(regrets), total


def blank_network(game, *hidden, softmax=False):
    return make_network(game, choose_spec(game, None, hidden, softmax))


def peak_bytes(work):
    """Of Python, numpy and numba. What torch allocates is not seen."""
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
