import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from diplomacy.utils.export import from_saved_game_format

import sdcfr
from arena.llm.player import last_box
from games.extras.diplomacy.campaign import Campaign
from games.extras.diplomacy.parameters import POWERS
from games.extras.diplomacy.plans import PLANS, plan_orders, possible_plans
from tests.support.mock_server import prompt
from tests.support.runs import train_inline


def test_every_order_set_is_legal_and_coherent(monkeypatch):
    rng, campaign, supports = np.random.default_rng(0), Campaign(POWERS, years=8), 0
    engine, give, phases = campaign.engine, type(campaign.engine).set_orders, set()

    def checked(self, power, orders, **options):
        possible = {order for own in self.get_all_possible_orders().values() for order in own}
        assert set(orders) <= possible
        phases.add(self.phase_type if orders else "M")
        give(self, power, orders, **options)

    monkeypatch.setattr(type(engine), "set_orders", checked)
    while not campaign.over:
        position, power = campaign.position, POWERS[campaign.seat]
        sets = [plan_orders(position, power, plan) for plan in possible_plans(position, power)]
        possible = engine.get_all_possible_orders()
        for orders in sets:
            words = [order.split() for order in orders]
            assert all(order in possible[order.split()[1]] for order in orders)
            assert sorted(" ".join(one[:2]) for one in words) == sorted(engine.get_units(power))
            ends = {" ".join(one[:2]): one[3 if one[2] == "-" else 1][:3] for one in words}
            assert len(set(ends.values())) == len(orders)
            backed = [one for one in words if one[2] == "S"]
            assert all(ends[" ".join(one[3:5])] == one[-1][:3] for one in backed)
            supports += len(backed)
        campaign.give(sets[rng.integers(len(sets))])
    assert (supports > 100, phases) == (True, set("MRA"))


def test_nobody_sees_orders_that_were_given_at_the_same_time():
    game = sdcfr.make_game("diplomacy(power=Turkey)")
    states = game.start(np.zeros(2))
    assert "You are TURKEY" in game.scene(game.keys(states)[:1]).situation
    after = game.step(states, np.array([0, PLANS.index("attack_russia")]), np.zeros(2)).states
    assert np.array_equal(*game.keys(after))


def test_the_score_is_what_the_saved_game_shows(run):
    match = (
        "match",
        "uniform",
        "uniform",
        "--game",
        "diplomacy(power=russia,years=2)",
        "--hands",
        "6",
    )
    result = json.loads(run(*match, "--logs", "logs", "--json")[1])
    for episode, file in zip(result["episodes"], sorted(Path("logs").iterdir()), strict=True):
        engine = from_saved_game_format(json.loads(file.read_text()))
        others = engine.get_centers()
        centres = len(others.pop("RUSSIA"))
        won = centres > max(map(len, others.values()))
        score = centres - 4 + 0.1 * len(engine.get_phase_history()) + 5 * won
        assert engine.get_current_phase() == "S1903M"
        assert episode == {"score": pytest.approx(score), "won": won, "centres": centres}
    means = [np.mean([one[name] for one in result["episodes"]]) for name in episode]
    assert [result["mean"][0], result["win_rate"], result["centres"]] == pytest.approx(means)
    assert 0 < result["win_rate"] < 1
    assert "already exists" in run(*match, "--logs", "logs")[2]


def test_language_models_play_a_whole_game_and_an_invalid_order_holds(serve, run):
    def answer(request):
        if "FRANCE, in the spring of 1901" in prompt(request):
            return r"\boxed{a par - pic; A MAR - MOS, F BRE->MAO; A MUN - RUH}"
        return r"\boxed{Take_Neutrals}" if "take_neutrals" in prompt(request) else r"\boxed{defend}"

    players = [serve(answer).player] * 6 + ["uniform"]
    status, out, err = run("match", *players, "--game", "diplomacy", "--hands", "1", "--logs", ".")
    assert status == 0, err
    assert out.startswith("Episode 1: score")
    assert out.count("invalid answers") == out.count("(1 invalid answers)") == 1
    _, fall, *_, last = json.loads(Path("00001.json").read_text())["phases"]
    assert sorted(fall["state"]["units"]["FRANCE"]) == ["A MAR", "A PIC", "F MAO"]
    assert last["name"] == "S1906M"


@pytest.mark.parametrize(
    ("written", "orders"),
    [
        (
            r"F STP \to BOT \\ A MOS holds;\; a war supports A MOS",
            "F STP/SC - BOT;A MOS H;A WAR S A MOS",
        ),
        ("F SEV - BLA; F SEV H", "F SEV H"),
    ],
)
def test_orders_are_read_as_models_write_them(written, orders):
    campaign = Campaign(["RUSSIA"], years=1)
    assert campaign.read_orders(last_box(rf"\boxed{{{written}}}")) == (orders.split(";"), True)


def test_only_the_chosen_power_learns(tmp_path):
    quick = {"sampler.traversals": 12, "average.steps": 40, "eval.share": 0, "iterations": 3}
    run = train_inline(tmp_path / "run", "diplomacy(years=1)", **quick)
    for name in ("current", "average"):
        policy = sdcfr.load(f"{run.run}:{name}")
        states = policy.game.start(np.zeros(1))
        france = policy.probabilities(policy.game.keys(states))[0]
        policy.game.step(states, np.zeros(1, np.int64), np.zeros(1))
        austria = policy.probabilities(policy.game.keys(states))[0]
        assert PLANS[france.argmax()] == "take_neutrals"
        assert len(set(austria[austria > 0])) == 1
    assert run.traversals == 36


def test_the_core_imports_no_extra_and_a_missing_one_names_its_command(tmp_path):
    code = """
import sys
sys.modules.update(dict.fromkeys(["diplomacy", "openai", "PIL", "transformers", "pyspiel", "onnx"]))
import sdcfr
sdcfr.match(["uniform", "uniform"], game="kuhn", hands=10)
for player, game in (("uniform", "diplomacy"), ("llm:a@http://127.0.0.1:1", "kuhn")):
    try:
        sdcfr.load(player, game=game)
    except sdcfr.UsageError as error:
        print(str(error).partition("with: ")[2])
"""
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert result.stdout.startswith("pip install diplomacy\npip install openai"), result.stderr
