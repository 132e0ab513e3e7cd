"""Playing whole episodes, and rows for fitting the values of the single actions in them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cfr.policies.policy import Profile
from cfr.samplers.sampler import Stepper
from cfr.samples import Samples
from games.common.compiling import njit
from games.game import Doubles, Floats, Game, Indices, Keys, Mask
from games.histories import Histories, Witness
from games.keys import group_keys


class Moves(NamedTuple):
    """One player's N decisions in a batch of episodes. Each comes before those that follow it."""

    keys: Keys  # [N, K]
    actions: Indices  # [N]
    rewards: Doubles  # [N] from this decision until the player's next one
    following: Indices  # [N] the row of that next one, or -1
    profiles: Indices  # [N] which of the profiles chose the action
    histories: Keys  # [N, any] of the game's `Histories`, or with no columns if they were not kept

    @classmethod
    def joined(cls, parts: Sequence["Moves"]) -> "Moves":
        shifted, rows = [], 0
        for part in parts:
            following = np.where(part.following < 0, -1, part.following + rows)
            shifted.append(part._replace(following=following))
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
    histories: Histories | None = None,
) -> tuple[Moves, int]:
    """Each seat draws one of the profiles for each episode. Also counts all seats' decisions."""
    game, parts, decisions = stepper.game, [], 0
    for states in stepper.starts(episodes):
        drawn = stepper.rng.choice(len(profiles), (len(states), game.players), p=shares)
        playing, levels, rows = np.arange(len(states)), [], 0
        earned, latest = np.zeros(len(states)), np.full(len(states), -1)
        witness = histories and Witness(histories, player, len(states))
        while len(states):
            decisions += len(states)
            infosets = group_keys(keys := game.keys(states))
            seats = game.seats(infosets.keys)[infosets.of_row]
            chosen = drawn[playing, seats]
            strategy = np.concatenate([profile(infosets.keys) for profile in profiles])
            streams = infosets._replace(of_row=chosen * len(infosets.keys) + infosets.of_row)
            acting = playing[own := np.flatnonzero(seats == player)]
            seen = witness.keys(acting, states[own]) if witness else keys[own, :0]
            actions, children = stepper.follow(states, streams, strategy)
            if witness:
                witness.see(playing, seats, keys, actions)

            made = keys[own], actions[own], chosen[own], seen
            levels.append((*made, acting, earned[acting], latest[acting]))
            latest[acting], rows = rows + np.arange(len(own)), rows + len(own)
            earned[playing] += children.rewards[:, player]
            live = np.flatnonzero(~children.done)
            states, playing = children.states.take(live, axis=0), playing[live]
        keys, actions, chosen, seen, episode, before, previous = map(
            np.concatenate, zip(*levels, strict=True)
        )
        following = np.full(rows, -1)
        following[previous[previous >= 0]] = np.flatnonzero(previous >= 0)
        rewards = np.where(following < 0, earned[episode], before[following]) - before
        parts.append(Moves(keys, actions, rewards, following, chosen, seen))
    return Moves.joined(parts), decisions


@njit(cache=True)
def _lambda_returns(rewards: Doubles, following: Indices, values: Doubles, trace: float) -> Doubles:
    returns = rewards.copy()
    for row in range(len(rewards) - 1, -1, -1):
        later = following[row]
        if later >= 0:
            returns[row] += trace * returns[later] + (1 - trace) * values[later]
    return returns


class MoveRows:
    """Keys with an action as their last word. A row's loss counts that action alone."""

    decisions_a_row = 1

    def __init__(self, game: Game) -> None:
        self._game = game
        self.key_words, self.actions = game.key_words + 1, game.actions
        self.feature_size = game.feature_size

    def samples(
        self, keys: Keys, actions: Indices, values: Doubles | Floats, weights: Doubles | Floats
    ) -> Samples:
        """For the game's keys, each with one action and its value."""
        columns = np.zeros((len(keys), self.actions), np.float32)
        columns[np.arange(len(keys)), actions] = values
        move_keys = np.column_stack([keys, actions.astype(np.uint64)])
        return Samples(move_keys, columns, weights.astype(np.float32))

    def seats(self, keys: Keys) -> Indices:
        return self._game.seats(np.ascontiguousarray(keys[:, :-1]))

    def legal(self, keys: Keys) -> Mask:
        return keys[:, -1:] == np.arange(self._game.actions, dtype=np.uint64)

    def features(self, keys: Keys) -> Floats:
        return self._game.features(np.ascontiguousarray(keys[:, :-1]))
