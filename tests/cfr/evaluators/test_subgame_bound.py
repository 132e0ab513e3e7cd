"""The subgame bound, against the same response on the enumerated tree."""

import numpy as np
import pytest

import sdcfr
from cfr.evaluators.best_response import counterfactual_values, exploitability
from games.poker.engine.infosets import ROUND_SHIFT
from games.tree import build_tree, sequence_reach
from tests.support.whimsical import Whimsical


def gain_on_the_tree(policy, first_round):
    """Each seat in turn improves its late decisions, until no other action is better."""
    tree = build_tree(policy.game)
    played = policy.at_keys(tree.keys)
    is_late = tree.keys[:, 0].view(np.int64) >> ROUND_SHIFT & 3 >= first_round - 1
    reach, won = sequence_reach(tree.parent, played), []
    for seat in (0, 1):
        response, own = played.copy(), is_late & (tree.seats == seat)
        for _ in range(policy.game.parameters.longest_hand):
            values = counterfactual_values(tree, response, reach, seat)
            best = np.where(tree.legal, values, -np.inf).argmax(axis=1)
            response[own] = np.eye(policy.game.actions)[best[own]]
        won.append(exploitability(tree, response, policy.game.unit.per_payoff).value[seat])
    return np.mean(won)


@pytest.mark.parametrize(
    ("spec", "first_round"),
    [
        ("nl_leduc(board=[1,1],stack=[6,9])", 2),
        ("nl_leduc(board=[1,1],stack=[6,9])", None),
        ("fhp(ranks=2,suits=4,board=2,cap=2,ante=25)", None),
    ],
)
def test_it_is_what_a_late_response_gains_on_the_whole_tree(spec, first_round):
    policy = Whimsical(spec)
    bound = sdcfr.evaluate(policy, method="subgame", first_round=first_round, hands=30_000)
    truth = gain_on_the_tree(policy, first_round or policy.game.parameters.rounds)
    assert abs(bound.lower_bound - truth) < 1.5 * bound.ci95 < truth / 5
    assert truth < sdcfr.evaluate(policy).exploitability


def test_from_the_first_round_it_is_the_exploitability():
    policy = Whimsical("nl_leduc(board=[1,1],stack=[6,9])")
    bound = sdcfr.evaluate(policy, method="subgame", first_round=1, hands=100)
    assert bound.lower_bound == pytest.approx(sdcfr.evaluate(policy).exploitability, abs=0.01)


def test_a_player_that_never_gets_to_the_round_has_nothing_to_lose_there():
    bound = sdcfr.evaluate("always-fold", game="holdem", method="subgame", hands=100)
    assert (bound.lower_bound, bound.ci95) == (0, None)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"game": "holdem_6max"}, "heads-up"),
        ({"game": "fhp", "first_round": 3}, "at most 2"),
        ({"game": "push_fold"}, "nobody bets in round 2"),
        ({"game": "holdem", "first_round": 1}, "round 1 is too large.*later"),
    ],
)
def test_mistakes_are_explained(options, message):
    with pytest.raises(sdcfr.UsageError, match=message):
        sdcfr.evaluate("uniform", method="subgame", **options)
