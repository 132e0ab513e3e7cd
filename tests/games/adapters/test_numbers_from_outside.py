"""A NaN from a game is blamed on the game, and never gets into JSON."""

import json
from pathlib import Path

import pytest

from games.common.files import to_json
from tests.games.test_fingerprint import COINS
from tests.support.files import ROOT, TOY_GAMES

ENVIRONMENT = """
import gymnasium, numpy as np

class Broken(gymnasium.Env):
    observation_space = gymnasium.spaces.Box(-1, 1, (2,))
    action_space = gymnasium.spaces.Discrete(2)

    def reset(self, seed=None, options=None):
        self.steps = 0
        return np.zeros(2), {{}}

    def step(self, action):
        self.steps += 1
        seen, reward = ({seen}, {reward}) if self.steps == 3 else (0, 0)
        return np.array([0, seen]), reward, self.steps == 5, False, {{}}
"""
LATE = """
class Broken(Weather):
    calls = 0

    def features(self, keys):
        self.calls += len(keys) > 0
        return super().features(keys) * np.float32(np.nan if self.calls > 40 else 1)
"""


@pytest.mark.filterwarnings("ignore:overflow")
@pytest.mark.parametrize(
    ("source", "message"),
    [
        (ENVIRONMENT.format(seen="np.nan", reward=0), "observations must be finite"),
        (ENVIRONMENT.format(seen="1e300", reward=0), "gave inf at index 1"),
        (ENVIRONMENT.format(seen=0, reward="-np.inf"), "rewards must be finite"),
        (COINS.replace("Coins", "Broken").replace("* 2 **", "* 1e30 **"), "payoffs must be finite"),
        (Path(ROOT, TOY_GAMES).read_text() + LATE, "features must be finite"),
    ],
)
def test_the_message_names_what_the_game_gave(source, message, run):
    Path("broken.py").write_text(source)
    status, _, error = run("train", "broken.py:Broken", "backend=inline", "iterations=30")
    assert (status, "learning_rate" in error) == (2, False)
    assert message in error


def test_json_has_null_for_what_is_not_finite():
    written = to_json({"a": [float("nan"), 1.5, -float("inf")], "b": "NaN"})
    assert json.loads(written, parse_constant=pytest.fail) == {"a": [None, 1.5, None], "b": "NaN"}
