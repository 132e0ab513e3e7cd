import gymnasium
import numpy as np
import pytest

import sdcfr
from games.adapters.gym import GymGame
from games.fingerprint import fingerprint, require_unchanged
from tests.support.files import TOY_ENVS
from tests.support.runs import train_inline

QUICK = {"average.steps": 3, "advantage.steps": 15, "baseline.steps": 15, "eval.share": 0}
QUICK |= {"average.every": 3}


@pytest.mark.parametrize(
    "spec",
    [
        "gym:CartPole-v1",
        "Gymnasium:Taxi-v4",
        "gym:Blackjack-v1(natural=true)",
        f"{TOY_ENVS}:Switches",
    ],
)
def test_each_kind_of_environment_conforms(spec):
    assert sdcfr.check_game(spec, episodes=5) is None


class OldStyleDice(gymnasium.Env):
    observation_space = action_space = gymnasium.spaces.Discrete(2)

    def reset(self, seed=None, options=None):
        return int(np.random.RandomState(seed).randint(2)), {}


def test_seeds_suit_numpys_old_generator():
    game = GymGame(OldStyleDice, limit=1)
    assert len(np.unique(game.keys(game.start(np.linspace(0, 1 - 2**-53, 20))), axis=0)) == 2


def test_a_run_from_before_the_seeds_changed_opens_and_a_later_one_is_checked():
    game = sdcfr.make_game("gym:CartPole-v1")
    other_paths = fingerprint(game) | {"features": [1e9, 1.0]}
    require_unchanged(game, other_paths | {"version": 1}, "it")
    with pytest.raises(sdcfr.UsageError, match="has changed"):
        require_unchanged(game, other_paths, "it")


def test_uniform_play_on_frozen_lake_wins_what_dynamic_programming_says():
    moves, values = gymnasium.make("FrozenLake-v1", desc=["SF", "HG"]).unwrapped.P, np.zeros(4)
    for _ in range(3):
        values = [
            sum(p * (pay + values[to]) for one in moves[cell].values() for p, to, pay, _ in one) / 4
            for cell in range(4)
        ]
    spec = "gym:FrozenLake-v1(desc=[SF,HG],max_episode_steps=3)"
    result = sdcfr.match(["uniform"], game=spec, hands=3000)
    assert abs(result.mean[0] - values[0]) < 1.5 * result.ci95[0] < 0.03
    assert result == sdcfr.match(["uniform"], game=spec, hands=3000)


@pytest.mark.parametrize("mask_in", ["info", "method"])
def test_masks_are_kept_and_the_time_limit_is_planned_for(tmp_path, mask_in):
    game = f"{TOY_ENVS}:Harvest(mask_in={mask_in},max_episode_steps=5)"
    run = train_inline(tmp_path / "run", game, iterations=12, **QUICK)
    assert sdcfr.match([run], game=f"{TOY_ENVS}:Harvest", hands=100).mean == [7]
    policy = sdcfr.load(run, game=game)
    bare = {"field": (0, [1]), "x": [0, 1]}
    assert policy.probabilities(policy.game.observe(bare, 4, [1, 1, 0])).tolist() == [[1, 0, 0]]
    with pytest.raises(sdcfr.UsageError, match="cannot play"):
        sdcfr.load(run, game=f"{TOY_ENVS}:Harvest(max_episode_steps=6)")


def test_a_module_is_imported_only_on_the_users_word(tmp_path):
    game = "gym:tests.support.toy_envs:Switches-v0"
    run = train_inline(tmp_path / "run", game, iterations=3, learners=2, **QUICK)
    exported = sdcfr.export(run, out=tmp_path / "file", game=game)
    for stored in (run, exported):
        with pytest.raises(sdcfr.UsageError, match=f"if you trust it, pass --game {game}"):
            sdcfr.load(stored)
        assert sdcfr.match([stored], game=game, hands=100).mean == [6]
    resumed = sdcfr.resume(run, game=game, iterations=4, quiet=True)
    whole = train_inline(tmp_path / "whole", game, iterations=4, learners=2, **QUICK)
    assert resumed.digest == whole.digest


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("Frozenlake-v1", "Did you mean: `FrozenLake`"),
        ("Pendulum-v1", "must be discrete"),
        ("FrozenLake-v1(slippery=false)", "cannot make.*slippery"),
        ("FrozenLake-v1(max_episode_steps=0)", "max_episode_steps must be from 1"),
    ],
)
def test_a_mistake_is_explained(name, message):
    with pytest.raises(sdcfr.UsageError, match=message):
        sdcfr.make_game(f"gym:{name}")


@pytest.mark.parametrize("word", ["false", "No", "OFF"])
def test_every_spelling_of_false_is_false(word):
    game = f"gym:FrozenLake-v1(is_slippery={word})"
    assert sdcfr.query("uniform", "1 1 2 2 1", game=game).spot == "14 @5"


def test_a_branching_sampler_is_refused(tmp_path):
    with pytest.raises(sdcfr.UsageError, match="must copy states.*sampler=outcome"):
        train_inline(tmp_path / "run", "gym:FrozenLake-v1", sampler="external")
