"""What every evaluator must do. A toy one shows that a class and a registration are enough."""

import json
import shlex

import pytest

import sdcfr
from cfr.evaluators.estimate import Estimate
from cfr.evaluators.evaluator import Evaluator, Measurement, evaluator_named
from cfr.evaluators.match import on_threads, play_match
from cfr.evaluators.registry import EVALUATORS, MethodSettings
from cfr.parallel import Threads
from cfr.policies.bots import make_bot
from sdcfr.inputs.presets import response_algorithm
from tests.support.runs import QUICK, as_arguments, metric

SPEC = "nl_leduc(stack=3,pot_fractions=[1])"
every_method = pytest.mark.parametrize("method", [*EVALUATORS, "toy"])


class Toy(Evaluator):
    """Whatever a bot wins, a best response wins too."""

    measure, title, options = "lower_bound", "a raising bot", ("hands",)

    def evaluate(self, policy, threads):
        players = [make_bot(self.game, "always-raise"), policy]
        winnings, hands, _ = play_match(players, self.settings.hands, 0, on_threads(threads))
        return Measurement(Estimate(*winnings[0]), hands)


@pytest.fixture(autouse=True)
def _toy(monkeypatch):
    monkeypatch.setitem(EVALUATORS, "toy", f"{__name__}:Toy")


def options_of(method):
    own = evaluator_named(method).options
    options = {"hands": 100 if method == "exploits" else 1000, "iterations": 2, "first_round": 1}
    return {name: value for name, value in options.items() if name in own}


@every_method
def test_it_agrees_with_the_exact_answer_on_any_number_of_threads(method):
    policy = sdcfr.load("always-fold", game=SPEC)
    settings = MethodSettings(method=method, **options_of(method))
    evaluator = evaluator_named(method)(
        policy.game, settings, lambda: response_algorithm(policy.env)
    )
    evaluator.prepare()
    one, two = (evaluator.evaluate(policy, Threads(count)) for count in (1, 2))
    assert one == two
    assert one.hands == options_of(method).get("hands", 0)
    # It gives up its blind from either seat, except that it checks down against a caller.
    slack = 5 if method == "locked" else 1e-6  # it has two iterations to solve in
    truth = -250 if evaluator.measure == "winnings" else 750
    assert one.estimate.mean == pytest.approx(truth, abs=2 * (one.estimate.known_ci95 or 0) + slack)


@every_method
def test_the_eval_master_and_the_command_give_the_same_figure(run, method):
    options, measure = options_of(method), evaluator_named(method).measure
    settings = {f"eval.{name}": value for name, value in options.items()} | QUICK
    settings["sampler"] = "external"
    settings |= {"eval.method": method, "eval.policies": "single", "backend": "inline"}
    status, summary, _ = run("train", SPEC, "iterations=2", *as_arguments(settings), "--out", "run")
    assert status == 0

    flags = ["--method", method, *(f"--{one}".replace("_", "-") for one in as_arguments(options))]
    result = json.loads(run("eval", "run:single", *flags, "--json")[1])
    assert result[measure] == pytest.approx(metric("run", f"{measure}/single")[2])
    assert f"{result[measure]:.1f}"[:-2] in run("eval", "run:single", *flags)[1]
    suggested = shlex.split(summary.partition("Next:\n")[2].splitlines()[0])
    assert suggested[1:3] == ["match" if measure == "winnings" else "eval", "run"]


@every_method
def test_another_methods_option_is_refused(method):
    option = {"first_round": 2} if method == "match" else {"opponent": "uniform"}
    with pytest.raises(sdcfr.UsageError, match=f"is an option of .* this one is {method}"):
        sdcfr.evaluate("uniform", game=SPEC, method=method, **option)


@pytest.mark.parametrize(
    ("game", "opponent"),
    [("kuhn", "always-call"), ("openspiel:matrix_mp", "uniform"), ("outlaw(horizon=3)", None)],
)
def test_a_match_has_an_opponent_that_suits_the_game(game, opponent):
    result = sdcfr.evaluate("uniform", game=game, method="match", hands=200)
    players = ["uniform", opponent] if opponent else ["uniform"]
    assert result.opponent == opponent
    assert result.winnings == sdcfr.match(players, game=game, hands=200).mean[0]
