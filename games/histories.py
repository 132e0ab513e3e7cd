"""A game as a critic sees it, who knows what all players know."""

import numpy as np

from games.common.errors import BrokenGameError, require_finite
from games.game import Doubles, Floats, Game, Indices, Keys, Mask, States, Transition


class Histories(Game):
    """A key is the acting player's, each later seat's last decision, and `history_features`.

    A decision is a key and its action plus one, or zeros before the first. Players who forget
    nothing have between them seen the whole history, but for what chance has shown to none of them
    at a turn of theirs.
    """

    def __init__(self, game: Game) -> None:
        self._game, self.players, self.action_names = game, game.players, game.action_names
        self._shown = game.history_features(game.start(np.zeros(1))).shape[-1]
        self.decision_words, others = game.key_words + 1, game.players - 1
        self._first_shown = game.key_words + others * self.decision_words
        self.key_words = self._first_shown + -(-self._shown // 2)
        by_others = others * (game.feature_size + game.actions)
        self.feature_size = game.feature_size + by_others + self._shown

    def start(self, draws: Doubles) -> States:
        return self._game.start(draws)

    def step(self, states: States, actions: Indices, draws: Doubles) -> Transition:
        return self._game.step(states, actions, draws)

    def keys(self, states: States) -> Keys:
        """Without the others' decisions, which only a `Witness` has seen."""
        keys, shown = np.zeros((len(states), self.key_words), np.uint64), self._shown
        keys[:, : self._game.key_words] = self._game.keys(states)
        if (numbers := self._game.history_features(states)).shape != (len(states), shown):
            raise BrokenGameError(f"history_features() must always give {shown} numbers a state")
        require_finite(numbers, "history_features")
        keys[:, self._first_shown :].view(np.float32)[:, :shown] = numbers
        return keys

    def infosets(self, keys: Keys) -> Keys:
        return np.ascontiguousarray(keys[:, : self._game.key_words])

    def decisions(self, keys: Keys) -> list[Keys]:
        """Views, one for each other seat."""
        starts = range(self._game.key_words, self._first_shown, self.decision_words)
        return [keys[:, start : start + self.decision_words] for start in starts]

    def seats(self, keys: Keys) -> Indices:
        return self._game.seats(self.infosets(keys))

    def legal(self, keys: Keys) -> Mask:
        return self._game.legal(self.infosets(keys))

    def features(self, keys: Keys) -> Floats:
        game, features = self._game, np.zeros((len(keys), self.feature_size), np.float32)
        size = start = game.feature_size
        features[:, :size] = game.features(self.infosets(keys))
        for decision in self.decisions(keys):
            if len(rows := np.flatnonzero(decision[:, -1])):
                features[rows, start : start + size] = game.features(decision[rows, :-1])
                features[rows, start + size - 1 + decision[rows, -1].astype(np.int64)] = 1
            start += size + game.actions
        features[:, start:] = keys[:, self._first_shown :].view(np.float32)[:, : self._shown]
        return features


class Witness:
    """Follows a batch of episodes, to give the keys of one seat's `Histories`."""

    def __init__(self, histories: Histories, seat: int, episodes: int) -> None:
        self._histories, self._seat = histories, seat
        shape = histories.players - 1, episodes, histories.decision_words
        self._latest = np.zeros(shape, np.uint64)

    def see(self, episodes: Indices, seats: Indices, keys: Keys, actions: Indices) -> None:
        """One decision in each of these episodes."""
        rows = np.flatnonzero(seats != self._seat)
        later, episodes = (seats[rows] - self._seat - 1) % self._histories.players, episodes[rows]
        self._latest[later, episodes, :-1] = keys[rows]
        self._latest[later, episodes, -1] = actions[rows] + 1

    def keys(self, episodes: Indices, states: States) -> Keys:
        """Of states in which the seat acts."""
        if not len(states):
            return np.empty((0, self._histories.key_words), np.uint64)
        keys = self._histories.keys(states)
        for decision, latest in zip(self._histories.decisions(keys), self._latest, strict=True):
            decision[:] = latest[episodes]
        return keys
