import subprocess
import sys
import warnings

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import sdcfr
from cfr.policies.policy import Policy, greedy
from tests.support.runs import train_inline

# Expected totals over 100 steps: the optimum, the highest immediate damage, and uniform play.
KNOWN = {
    "outlaw": (3_087_064.71, 2_780_221.94, 2_009_508.04),
    "outlaw(skull=true)": (3_375_679.27, 3_147_387.31, 2_290_923.74),
    "outlaw(broadsides=true)": (3_440_635.44, 3_071_548.53, 2_243_843.30),
}


class Impatient(Policy):
    def at_keys(self, keys):
        states = keys[:, 0].astype(np.int64)
        outcomes = (self.game.step_outcomes(states, np.full(len(keys), a)) for a in range(3))
        damage = [np.bincount(row, chance * step.rewards[:, 0]) for row, chance, step in outcomes]
        return greedy(np.transpose(damage))


@pytest.mark.parametrize("spec", KNOWN)
def test_dynamic_programming_gives_the_known_totals(spec):
    uniform = sdcfr.evaluate("uniform", game=spec)
    impatient = sdcfr.evaluate(Impatient(sdcfr.make_game(spec), "impatient"))
    totals = uniform.value[0] + uniform.nash_conv, impatient.value[0], uniform.value[0]
    assert totals == pytest.approx(KNOWN[spec], abs=0.01)


def test_the_environment_passes_gymnasiums_checker():
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(gymnasium.make("sdcfr/Outlaw-v0", skull=True).unwrapped)
    env = sdcfr.OutlawEnvironment(render_mode="ansi")
    assert env.reset(seed=1)[0].tolist() == [0, 0]
    assert env.step(0)[1:4] == (8708, False, False)
    assert env.render() == "pistol_shot       8,708 damage   stacks 0   points 1"


def test_the_environment_and_the_game_pay_what_is_known():
    spec = "gym:sdcfr/Outlaw-v0(skull=true,max_episode_steps=100)"
    for game, hands in ((spec, 250), ("outlaw(skull=true)", 5000)):
        result = sdcfr.match(["uniform"], game=game, hands=hands)
        assert abs(result.mean[0] - KNOWN["outlaw(skull=true)"][2]) < 2 * result.ci95[0] < 50_000


@pytest.mark.parametrize("imports", ["sdcfr, gymnasium", "gymnasium, sdcfr"])
def test_the_id_is_registered_in_either_order_of_imports(imports):
    code = f"import {imports}; print(gymnasium.make('sdcfr/Outlaw-v0').action_space)"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (result.stdout, result.stderr) == ("Discrete(3)\n", "")


def test_training_nears_the_optimum_and_every_policy_is_greedy(tmp_path):
    run = train_inline(tmp_path / "run", "outlaw(horizon=12)", iterations=80, eval={"share": 0})
    for name, least in (("current", 0.998), ("single", 0.99), ("average", 0.99)):
        policy = sdcfr.load(f"{run.run}:{name}")
        result = sdcfr.evaluate(policy)
        assert least < result.value[0] / (result.value[0] + result.nash_conv) <= 1
        assert set(policy.probabilities(policy.game.rotation_keys(6)).ravel()) == {0, 1}
        played = sdcfr.match([policy], hands=2000)
        assert abs(played.mean[0] - result.value[0]) < 2 * played.ci95[0]


@pytest.mark.parametrize("spec", ["outlaw", "outlaw(horizon=5000)"])
@pytest.mark.parametrize("sampler", ["external", "multi_outcome"])
def test_a_sampler_that_would_explode_is_refused_at_once(tmp_path, spec, sampler):
    with pytest.raises(sdcfr.UsageError, match="would explode.*Use sampler=outcome"):
        train_inline(tmp_path / "run", spec, sampler=sampler)
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("spot", ["1 5 50", "1,5", "Stacks=1 points=5", "stacks 1, points 5 50"])
def test_a_spot_may_be_typed_loosely(spot):
    assert sdcfr.query("uniform", spot, game="outlaw").spot == "stacks 1, points 5, steps left 50"


def test_an_impossible_spot_is_explained():
    with pytest.raises(sdcfr.UsageError, match="points go from 0 to 7"):
        sdcfr.query("uniform", "1 8", game="outlaw")
