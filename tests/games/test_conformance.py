import numpy as np
import pytest

from games.common.errors import BrokenGameError
from games.conformance import check_game
from games.game import Game, Transition
from games.registry import GAMES
from tests.support.references import game_named
from tests.support.toy_games import Weather


@pytest.mark.parametrize(
    "spec", [*GAMES, "kuhn(players=3)", "kuhn(players=6)", "leduc(players=3,cap=4)", "weather"]
)
def test_every_game_conforms(spec):
    assert check_game(game_named(spec), episodes=3 if spec == "diplomacy" else 1000) is None


class Opaque(Game):
    """One player, with states that are objects and cannot be copied."""

    players, key_words, feature_size, action_names, can_branch = 1, 1, 1, ("a", "b"), False

    def start(self, draws):
        return np.array([{"moves": 0} for _ in draws])

    def step(self, states, actions, draws):
        for state in states:
            state["moves"] += 1
        done = np.array([state["moves"] == 3 for state in states])
        return Transition(states, actions[:, None].astype(np.float32), done)

    def keys(self, states):
        return np.array([state["moves"] for state in states], np.uint64).reshape(-1, 1)

    def seats(self, keys):
        return np.zeros(len(keys), np.int64)

    def legal(self, keys):
        return np.ones((len(keys), 2), bool)

    def features(self, keys):
        return keys.astype(np.float32)


def test_the_core_allows_one_player_and_opaque_states():
    assert check_game(Opaque()) is None


class OpaqueMutator(Opaque):
    can_branch = True


class Mutator(Weather):
    def step(self, states, actions, draws):
        step = super().step(states, actions, draws)
        states[:] = step.states
        return step


class FairCoin(Weather):
    def step(self, states, actions, draws):
        return self._move(states, actions, (draws < 0.5).astype(np.int64))


class ShortChance(Weather):
    def step_outcomes(self, states, actions):
        outcomes = super().step_outcomes(states, actions)
        return outcomes._replace(probability=outcomes.probability * 0.9)


class OwnRandomness(Weather):
    rng = np.random.default_rng(0)

    def step(self, states, actions, draws):
        return super().step(states, actions, self.rng.random(len(draws)))


class Stuck(Weather):
    def legal(self, keys):
        return super().legal(keys) & (keys[:, :1] < 2)


class Fickle(Weather):
    def legal(self, keys):
        return super().legal(keys) | (np.arange(len(keys)) % 2 == 0)[:, None]


class Blind(Weather):
    def features(self, keys):
        return np.zeros((len(keys), self.feature_size), np.float32)


class WrongType(Weather):
    def features(self, keys):
        return super().features(keys).astype(np.float64)


class Endless(Opaque):
    def step(self, states, actions, draws):
        return super().step(states, actions, draws)._replace(done=np.zeros(len(states), bool))


@pytest.mark.parametrize(
    ("game", "rule"),
    [
        (Mutator, "must not change the parent"),
        (OpaqueMutator, "must not change the parent"),
        (FairCoin, "drawn by the probabilities"),
        (ShortChance, "sum to one"),
        (OwnRandomness, "own state, action and draw"),
        (Stuck, r"needs a legal action \(after \w+, \w+\)"),
        (Fickle, "one seat, legal set"),
        (Blind, "must not share their features"),
        (WrongType, "features must be a float32 array"),
        (Endless, "must end"),
    ],
)
def test_a_broken_rule_is_named(game, rule):
    with pytest.raises(BrokenGameError, match=rule):
        check_game(game(), episodes=200, max_moves=50)
