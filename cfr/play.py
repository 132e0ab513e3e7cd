"""Playing policies against each other."""

from collections.abc import Sequence

import numpy as np

from cfr.branching import sample_actions
from cfr.policy import Policy
from games.game import Doubles, Game


def play_episodes(
    game: Game, seated: Sequence[Policy], count: int, rng: np.random.Generator
) -> Doubles:
    """[count, P] each seat's return in independent episodes."""
    players = [policy.begin_episodes(count, rng) for policy in seated]
    returns = np.zeros((count, game.players))
    episodes, states = np.arange(count), game.start(rng.random(count))
    while len(episodes):
        keys = game.keys(states)
        seats = game.seats(keys)
        strategy = np.empty((len(keys), game.actions), np.float32)
        for seat in np.unique(seats):
            rows = seats == seat
            strategy[rows] = players[seat](episodes[rows], keys[rows])
        actions = sample_actions(strategy, np.arange(len(keys)), rng.random(len(keys)))
        states, rewards, done = game.step(states, actions, rng.random(len(keys)))
        returns[episodes] += rewards
        episodes, states = episodes[~done], states[~done]
    return returns
