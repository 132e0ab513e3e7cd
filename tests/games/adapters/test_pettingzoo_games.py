import sys
from collections import Counter

import numpy as np
import pettingzoo
import pytest

import sdcfr
from sdcfr.inputs.game_spec import stored_game
from tests.support import toy_zoo
from tests.support.files import manual_blocks
from tests.support.runs import train_inline

HEIST = "pettingzoo:tests.support.toy_zoo"
RPS = "pettingzoo:classic.rps_v2(max_cycles=3)"
TICTACTOE = "pettingzoo:classic.tictactoe_v3"
QUICK = {"average.steps": 3, "advantage.steps": 3, "baseline.steps": 3, "eval.share": 0}
QUICK |= {"sampler.traversals": 20, "average.every": 1}
TWINS = {
    TICTACTOE: lambda: pettingzoo.make("aec", "classic/tictactoe_v3"),
    RPS: lambda: pettingzoo.make("aec", "classic/rps_v2", max_cycles=3),
    HEIST: toy_zoo.env,
    f"{HEIST}(N=1)": lambda: toy_zoo.env(rounds=1),
    f"{HEIST}:env": toy_zoo.env,
    f"{toy_zoo.__file__}:Heist(rounds=2)": lambda: toy_zoo.env(rounds=2),
}
FEW = {"sampler.traversals": 100, "eval.share": 0, "average.every": 1}


def random_episode(game, seed):
    """The decisions as agent, key and the environment's action, and each agent's return."""
    rng, states = np.random.default_rng(seed), game.start(np.array([seed / 2**31]))
    decisions, returns, done = [], 0, [False]
    while not done[0]:
        key = game.keys(states)
        agent, action = game.agents[game.seats(key)[0]], rng.choice(game.legal(key)[0].nonzero()[0])
        decisions.append((agent, key, game.env_actions[agent][action]))
        states, rewards, done = game.step(states, np.array([action]), np.zeros(1))
        returns += rewards[0]
    return decisions, dict(zip(game.agents, returns, strict=True))


@pytest.mark.parametrize("spec", TWINS, ids=range(len(TWINS)))
def test_the_same_seeds_and_actions_give_what_pettingzoos_own_loop_does(spec):
    sdcfr.check_game(spec, episodes=10)
    game, env = sdcfr.make_game(spec), TWINS[spec]()
    for seed in range(20):
        decisions, returns = random_episode(game, seed)
        paid, moves = dict.fromkeys(env.possible_agents, 0), Counter()
        env.reset(seed=seed)
        for agent in env.agent_iter():
            observation, reward, ended, truncated, info = env.last()
            paid[agent] += reward
            if ended or truncated:
                env.step(None)
                continue
            actor, key, action = decisions.pop(0)
            seen = game.observe(agent, observation, moves[agent], info.get("action_mask"))
            assert (actor, key.tolist()) == (agent, seen.tolist())
            moves[agent] += 1
            env.step(action)
        assert (decisions, returns) == ([], paid)


def test_a_move_shows_only_after_its_step():
    game = sdcfr.make_game(RPS)
    states = game.step(game.start(np.zeros(3)), np.arange(3), np.zeros(3)).states
    assert game.describe(game.keys(states)) == ["player_1: 3 @0"] * 3
    states, rewards, _ = game.step(states, np.zeros(3, np.int64), np.zeros(3))
    assert rewards.tolist() == [[0, 0], [1, -1], [-1, 1]]
    states = game.step(states, np.zeros(3, np.int64), np.zeros(3)).states
    assert game.describe(game.keys(states)) == [f"player_1: {move} @1" for move in range(3)]


@pytest.mark.parametrize("maker", ["env", "parallel_env"])
def test_the_limit_counts_each_agents_own_moves(maker):
    decisions, returns = random_episode(sdcfr.make_game(f"{HEIST}:{maker}(rounds=2)"), 1)
    cut = random_episode(sdcfr.make_game(f"{HEIST}:{maker}(rounds=9,max_episode_steps=2)"), 1)
    assert (len(cut[0]), cut[1]) == (len(decisions), returns)


def test_the_limit_leaves_room_for_the_environments_own():
    assert sdcfr.make_game("pettingzoo:classic.rps_v2(max_cycles=1500)").horizon == 1500


def test_the_manuals_loop_plays_a_trained_policy(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run = train_inline("rps", RPS, iterations=1, **FEW)
    exec(*manual_blocks("pettingzoo.md", "python"), names := {"print": lambda *_: None})
    assert (names["moves"].total(), names["returns"].total()) == (6, 0)
    assert sdcfr.query(run, "player_1: 3 @0").seat == 1


def test_a_users_module_is_imported_only_on_the_users_word(tmp_path):
    run = train_inline(tmp_path / "run", HEIST, iterations=1, **FEW)
    exported = sdcfr.export(run, out=tmp_path / "file", game=HEIST)
    for stored in (run, exported):
        with pytest.raises(sdcfr.UsageError, match=f"if you trust it, pass --game {HEIST}"):
            sdcfr.load(stored)
        assert len(sdcfr.match([stored, "uniform", "uniform"], game=HEIST, hands=12).mean) == 3
    resumed = sdcfr.resume(run, game=HEIST, iterations=2, quiet=True)
    assert resumed.digest == train_inline(tmp_path / "whole", HEIST, iterations=2, **FEW).digest


@pytest.mark.parametrize("name", ["this", "pettingzoo.test.api_test", "classic.rps_v2:env"])
def test_a_stored_run_can_name_only_pettingzoos_own_environments(name):
    with pytest.raises(sdcfr.UsageError, match="if you trust it"):
        stored_game({"name": f"pettingzoo:{name}"}).build()


@pytest.mark.parametrize("name", ["pettingzoo.classic.tictactoe_v3", "classic/tictactoe-v3"])
def test_every_name_of_an_environment_gives_one_game(name):
    assert sdcfr.make_game(f"PettingZoo:{name}") is sdcfr.make_game(TICTACTOE)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("classic.tictactoe_v1", "has no classic.tictactoe_v1. It has .*classic.tictactoe_v3"),
        ("classic.rps_v2(cycles=3)", "cannot make.*cycles"),
        ("classic.rps_v2(max_episode_steps=0)", "max_episode_steps must be from 1"),
        ("atari.pong_v3", r"pip install 'pettingzoo\[atari\]'"),
        ("tictactoe_v3", "PYTHONPATH.*classic.tictactoe_v3"),
        ("mine.py", "without .py"),
        ("json", "has no parallel_env or env"),
        ("json:JSONDecoder", "neither an AECEnv nor a ParallelEnv"),
    ],
)
def test_a_mistake_is_explained(name, message):
    with pytest.raises(sdcfr.UsageError, match=message):
        sdcfr.make_game(f"pettingzoo:{name}")


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "pettingzoo", None)
    monkeypatch.delitem(sys.modules, "games.adapters.petting_zoo", raising=False)
    with pytest.raises(sdcfr.UsageError, match="needs the `pettingzoo` extra"):
        sdcfr.make_game(TICTACTOE)
