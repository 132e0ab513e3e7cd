"""Playing whole episodes, for the algorithms that learn from them and walk no tree."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numba import njit

from cfr.policies.policy import Profile
from cfr.samplers.stepper import Stepper
from games.game import Doubles, Floats, Game, Indices, Keys
from games.keys import group_keys


class Moves(NamedTuple):
    """One player's N decisions in a batch of episodes. Each comes before those that follow it."""

    keys: Keys  # [N, K]
    actions: Indices  # [N]
    rewards: Doubles  # [N] from this decision until the player's next one
    following: Indices  # [N] the row of that next one, or -1
    profiles: Indices  # [N] which of the profiles chose the action

    @classmethod
    def joined(cls, game: Game, parts: Sequence["Moves"]) -> "Moves":
        none = np.empty(0, np.int64)
        shifted, rows = (
            [cls(np.empty((0, game.key_words), np.uint64), none, np.empty(0), none, none)],
            0,
        )
        for part in parts:
            shifted.append(
                part._replace(following=np.where(part.following < 0, -1, part.following + rows))
            )
            rows += len(part.actions)
        return cls(*map(np.concatenate, zip(*shifted, strict=True)))

    @property
    def returns(self) -> Doubles:
        """[N] the rewards from each decision to the end."""
        return self.lambda_returns(np.zeros(len(self.actions)), trace=1.0)

    def lambda_returns(self, values: Doubles | Floats, trace: float) -> Doubles:
        """[N] as in TD(λ), given each decision's estimated value."""
        return _lambda_returns(self.rewards, self.following, values.astype(np.float64), trace)


def play_moves(
    stepper: Stepper,
    player: int,
    episodes: int,
    profiles: Sequence[Profile],
    shares: Sequence[float],
) -> tuple[Moves, int]:
    """Each seat draws one of the profiles for each episode. Also counts all seats' decisions."""
    game, parts, decisions = stepper.game, [], 0
    for states in stepper.starts(episodes):
        drawn = stepper.rng.choice(len(profiles), (len(states), game.players), p=shares)
        playing, levels, rows = np.arange(len(states)), [], 0
        earned, latest = np.zeros(len(states)), np.full(len(states), -1)
        while len(states):
            decisions += len(states)
            infosets = group_keys(game.keys(states))
            seats = game.seats(infosets.keys)[infosets.of_row]
            chosen = drawn[playing, seats]
            strategy = np.concatenate([profile(infosets.keys) for profile in profiles])
            streams = infosets._replace(of_row=chosen * len(infosets.keys) + infosets.of_row)
            actions, children = stepper.follow(states, streams, strategy)

            own = np.flatnonzero(seats == player)
            acting, keys = playing[own], infosets.keys.take(infosets.of_row[own], axis=0)
            levels.append((keys, actions[own], chosen[own], acting, earned[acting], latest[acting]))
            latest[acting], rows = rows + np.arange(len(own)), rows + len(own)
            earned[playing] += children.rewards[:, player]
            live = np.flatnonzero(~children.done)
            states, playing = children.states.take(live, axis=0), playing[live]
        keys, actions, chosen, episode, before, previous = map(
            np.concatenate, zip(*levels, strict=True)
        )
        following = np.full(rows, -1)
        following[previous[previous >= 0]] = np.flatnonzero(previous >= 0)
        rewards = np.where(following < 0, earned[episode], before[following]) - before
        parts.append(Moves(keys, actions, rewards, following, chosen))
    return Moves.joined(game, parts), decisions


@njit(cache=True)
def _lambda_returns(rewards: Doubles, following: Indices, values: Doubles, trace: float) -> Doubles:
    returns = rewards.copy()
    for row in range(len(rewards) - 1, -1, -1):
        later = following[row]
        if later >= 0:
            returns[row] += trace * returns[later] + (1 - trace) * values[later]
    return returns
