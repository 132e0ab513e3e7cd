"""Playing policies against each other."""

from collections.abc import Sequence

import numpy as np

from cfr.draws import sample_actions
from cfr.policies.policy import Policy
from games.game import Doubles, Game


def play_episodes(
    game: Game, seated: Sequence[Policy], count: int, rng: np.random.Generator
) -> Doubles:
    """[count, P] each seat's return in independent episodes.

    With the same seed, an episode has the same deal and the same draws whoever sits where.
    """
    limit = min(game.batch_limit or count, *(one.batch_limit or count for one in seated))
    if count > limit:
        sizes = np.diff([*range(0, count, limit), count]).tolist()
        return np.concatenate([play_episodes(game, seated, size, rng) for size in sizes])
    rng, *private = rng.spawn(1 + len(seated))
    players = [
        policy.begin_episodes(count, own) for policy, own in zip(seated, private, strict=True)
    ]
    returns = np.zeros((count, game.players))
    episodes, states = np.arange(count), game.start(rng.random(count))
    while len(episodes):
        keys = game.keys(states)
        seats = game.seats(keys)
        strategy = np.empty((len(keys), game.actions), np.float32)
        for seat in np.unique(seats):
            rows = seats == seat
            strategy[rows] = players[seat](episodes[rows], keys[rows])
        choice, chance = (rng.random(count)[episodes] for _ in range(2))
        actions = sample_actions(strategy, np.arange(len(keys)), choice)
        states, rewards, done = game.step(states, actions, chance)
        returns[episodes] += rewards
        episodes, states = episodes[~done], states[~done]
    return returns
