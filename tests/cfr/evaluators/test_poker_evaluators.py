import pytest

import sdcfr
from cfr.evaluators.exact import ExactBestResponse, TreeBestResponse
from cfr.parallel import Threads
from cfr.poker.bounds.range_best_response import RangeBestResponse
from sdcfr.inputs.config import load_plan
from sdcfr.inputs.presets import PRESETS
from sdcfr.inputs.yaml_source import read_mapping
from tests.support.runs import metric, train_inline
from tests.support.whimsical import Whimsical


@pytest.mark.slow
@pytest.mark.parametrize(
    ("bot", "gains"),
    [
        ("uniform", (1746.361, 1298.165)),
        ("always-call", (388.305, 388.305)),
    ],
)
def test_best_responses_in_flop_holdem_are_the_known_ones(bot, gains):
    game = sdcfr.make_game("fhp")
    result = RangeBestResponse(game).exploitability(sdcfr.load(bot, game="fhp"), Threads(2))
    assert result.best_response == pytest.approx(gains, abs=0.01)


@pytest.mark.slow
def test_the_best_response_to_a_caller_in_royal_holdem_is_the_known_one():
    caller, reports = sdcfr.load("always-call", game="royal_holdem"), []
    threads = Threads(2, lambda task, _done: reports.append(task))
    result = RangeBestResponse(caller.game).exploitability(caller, threads)
    assert result.best_response == pytest.approx((4381.602, 4381.602), abs=0.01)
    assert "may take about" in reports[0]


@pytest.mark.parametrize(
    "spec",
    [
        "fhp(ranks=4,suits=2,board=3,cap=3)",
        "fhp(ranks=2,suits=4,board=2,cap=2,ante=25)",
        "push_fold(ranks=5,suits=2,stack=[10,7])",
        "flop5(ranks=3,suits=3)",
        "nl_leduc(stack=[12,20])",
    ],
)
def test_ranges_give_what_the_whole_tree_gives(spec):
    policy = Whimsical(spec)
    by_tree = TreeBestResponse(policy.game).exploitability(policy, Threads())
    by_ranges = RangeBestResponse(policy.game).exploitability(policy, Threads(2))
    assert by_ranges.best_response == pytest.approx(by_tree.best_response, abs=0.01)
    assert by_ranges.value == pytest.approx(by_tree.value, abs=0.01)


def test_ranges_take_over_where_the_tree_is_too_large():
    assert sdcfr.evaluate("always-fold", game="nl_leduc(ranks=13)").exploitability == pytest.approx(
        750
    )


def evaluates_a_whole_buffer_by_ranges(config, **overrides):
    plan = load_plan(config, read_mapping(overrides))
    game, settings = plan.env.build(), plan.run.eval
    if (settings.method, "single" in settings.policies) != ("exact", True):
        return False
    evaluator = ExactBestResponse(game, settings)
    evaluator.prepare()
    return not evaluator.infosets and RangeBestResponse(game).queries > 0


def test_no_preset_evaluates_a_whole_buffer_by_ranges():
    """That takes minutes for each iteration in the buffer."""
    configs = [*PRESETS, "push_fold(limp=true)", "fhp(encoder=cards)"]
    assert list(filter(evaluates_a_whole_buffer_by_ranges, configs)) == []
    assert evaluates_a_whole_buffer_by_ranges("fhp", eval={"policies": "single"})


def test_a_whole_buffer_states_its_cost_first_and_then_its_progress(tmp_path):
    game = "fhp(ranks=6,cap=2)"
    small = {"steps": 3, "hidden": [8]}
    run = train_inline(
        tmp_path,
        game,
        iterations=3,
        sampler="range",
        advantage=small,
        average=small,
        eval={"share": 0},
    )
    policy, reports = sdcfr.load(f"{run.run}:single"), []
    RangeBestResponse(policy.game).exploitability(policy, Threads(1, lambda *r: reports.append(r)))
    assert "3 networks" in reports[0][0]
    assert (reports[0][1], reports[-1][1]) == (0, 1)


@pytest.mark.parametrize("game", ["limit_holdem", "holdem_6max", "holdem(board=4)"])
def test_exact_evaluation_of_a_huge_game_names_the_alternatives(game):
    with pytest.raises(sdcfr.UsageError, match="--method lbr.*sdcfr match"):
        sdcfr.evaluate("uniform", game=game)


@pytest.mark.parametrize(
    ("bets", "first_round", "published"),
    [("none", 1, 0), ("pot, all-in", 1, 34_000), (["r1", "ALL_IN"], 3, 49_000)],
)
@pytest.mark.slow
def test_local_best_response_wins_the_published_amounts(bets, first_round, published):
    options = {"bets": bets, "first_round": first_round, "hands": 30_000}
    result = sdcfr.evaluate("always-call", game="holdem(stack=200)", method="lbr", **options)
    assert result.ci95 < 2000
    assert abs(result.lower_bound - published) <= result.ci95 + 700 * bool(published)


@pytest.mark.parametrize(
    ("bot", "exact"), [("always-fold", 750), ("always-call", 1163.48), ("always-raise", 3697.69)]
)
@pytest.mark.slow
def test_in_limit_holdem_it_finds_much_of_the_exploitability_and_no_more(bot, exact):
    result = sdcfr.evaluate(bot, game="limit_holdem", method="lbr", hands=400)
    assert exact / 2 < result.lower_bound <= exact + result.ci95


def test_with_one_decision_the_local_response_is_the_best_one():
    policy = Whimsical("push_fold(ranks=4,suits=2,board=1)")
    bound, exact = sdcfr.evaluate(policy, method="lbr", hands=10**6), sdcfr.evaluate(policy)
    assert abs(bound.lower_bound - exact.exploitability) < 1.5 * bound.ci95 < bound.lower_bound / 10


@pytest.mark.parametrize("bot", ["always-call", "always-fold"])
def test_bets_off_the_menu_win_what_they_would_on_it(bot):
    """These bots answer every size alike."""

    def bound(menu):
        game = f"holdem(ranks=5,suits=3,board=[3],stack=20,{menu},encoder=cards)"
        options = {"hands": 200, "bets": "0.3,75%,2,all-in", "quiet": True}
        return sdcfr.evaluate(f"{bot}+translate", game=game, method="lbr", **options).lower_bound

    assert bound("pot_fractions=[0.5],all_in=false") == pytest.approx(
        bound("pot_fractions=[0.75,2]"), rel=0.01
    )


def test_it_is_a_lower_bound_in_a_game_of_several_rounds():
    policy = Whimsical("nl_leduc(board=[1,1],stack=[6,9])")
    bound, exact = sdcfr.evaluate(policy, method="lbr", hands=50_000), sdcfr.evaluate(policy)
    assert exact.exploitability / 2 < bound.lower_bound < exact.exploitability + bound.ci95
    assert bound.value == pytest.approx(exact.value, abs=60)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"game": "holdem_6max"}, "heads-up"),
        ({"game": "leduc"}, "heads-up poker with blinds"),
        ({"game": "holdem", "bets": ["3bb"]}, "'3bb' is no share of the pot"),
        ({"game": "fhp", "first_round": 3}, "at most 2"),
        ({"game": "fhp", "hands": 5}, "at least 100"),
        ({"game": "fhp", "hands": 500, "method": "exact"}, "option of the method lbr"),
    ],
)
def test_mistakes_in_asking_for_a_bound_are_explained(options, message):
    with pytest.raises(sdcfr.UsageError, match=message):
        sdcfr.evaluate("uniform", **{"method": "lbr"} | options)


@pytest.mark.parametrize(("method", "tag"), [("lbr", "lower_bound"), ("match", "winnings")])
def test_the_eval_master_scores_by_sampling_on_its_schedule(tmp_path, method, tag):
    small = {"steps": 3, "hidden": [8]}
    policies = ["single", "average", "current"]
    evaluation = {"method": method, "hands": 200, "every": 2, "share": 1, "policies": policies}
    settings = {
        "advantage": small,
        "average": small,
        "eval": evaluation,
        "sampler": {"traversals": 50},
    }
    run = train_inline(tmp_path, "fhp_heads", game="fhp(ranks=5,cap=2)", **settings)
    assert [list(metric(run, f"{tag}/{name}")) for name in policies] == [[2, 4], [4], [2, 4]]
    player = f"{run.run}:single"
    if method == "lbr":
        again = sdcfr.evaluate(player, method="lbr", hands=200).lower_bound
    else:
        again = sdcfr.match([player, "always-call"], hands=200).mean[0]
    assert metric(run, f"{tag}/single")[4] == pytest.approx(again)
