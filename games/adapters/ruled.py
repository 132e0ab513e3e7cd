"""A batched game that is backed by `Rules`, and can so follow one episode move by move."""

from abc import abstractmethod
from collections.abc import Iterable
from typing import Any

import numpy as np

from games.adapters.rules import Rules
from games.game import Game, InfosetTree, Keys


class Ruled(Game):
    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self.players, self.action_names = rules.players, rules.action_names
        self.feature_size, self.distinct_features = rules.feature_size, rules.distinct_features

    @abstractmethod
    def key_of(self, state: Any) -> Keys:
        """[1, K] for a state of the rules at which a player acts."""

    def introduction(self) -> str:
        return self.rules.introduction

    def infoset_path(self, moves: Iterable[Any]) -> InfosetTree:
        """Of the player who acts after these moves, chance's included."""
        rules, state, past = self.rules, self.rules.root(), []
        for move in moves:
            past.append((state, move))
            state = rules.after(state, move)
        own = [(one, move) for one, move in past if rules.turn(one) == rules.turn(state)]
        keys = np.concatenate([self.key_of(one) for one, _ in (*own, (state, None))])
        return InfosetTree.of_path(keys, [move for _, move in own], self.actions)
