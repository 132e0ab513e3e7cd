import numpy as np
import pytest

import sdcfr
from cfr.evaluators.estimate import Estimate
from cfr.poker.bounds.range_match import RangeMatch
from cfr.poker.walks.deals import meetings
from cfr.policies.policy import Policy
from games.poker.engine.hand_rank import hand_rank, sorted_holdings
from tests.support.whimsical import Whimsical


class Seated(Policy):
    def __init__(self, *players):
        super().__init__(players[0].game, "seated")
        self.players = players

    def at_keys(self, keys):
        first, second = (player.at_keys(keys) for player in self.players)
        return np.where(self.game.seats(keys)[:, None], second, first)


@pytest.mark.parametrize("hole_cards", [1, 2])
def test_meetings_agree_with_all_pairs(hole_cards):
    game, rng = (
        sdcfr.make_game(f"holdem(ranks=5,hole_cards={hole_cards})"),
        np.random.default_rng(0),
    )
    board, holdings = int((1 << rng.choice(game.deck, 5, replace=False)).sum()), game.holdings
    first, second = rng.random((2, len(holdings)), np.float32)
    ranks = np.array([hand_rank(one | board) for one in holdings.tolist()])
    pairs = np.outer(first * (holdings & board == 0), second * (holdings & board == 0))
    pairs *= holdings[:, None] & holdings == 0
    expected = pairs.sum(), pairs[ranks[:, None] > ranks].sum(), pairs[ranks[:, None] < ranks].sum()
    found = meetings(holdings, *sorted_holdings(board, holdings), first, second)
    assert found == pytest.approx(expected, abs=1e-2)


@pytest.mark.parametrize("breadth", [2, 24])
def test_it_has_no_bias(breadth, monkeypatch):
    monkeypatch.setattr("cfr.poker.bounds.range_match._BREADTH", breadth)
    players = Whimsical("nl_leduc(stack=6)"), sdcfr.load("always-raise", game="nl_leduc(stack=6)")
    exact = sdcfr.evaluate(Seated(*players), quiet=True).value[0]
    match = RangeMatch(players, hands=1000, seed=0)
    mean, ci95 = Estimate.of(np.array([10 * match.values(deal)[0, 0] for deal in range(500)]))
    assert abs(mean - exact) < 1.5 * ci95 < abs(exact) / 3


def test_it_at_least_halves_the_interval():
    players = [Whimsical("royal_holdem", seed) for seed in (0, 1)]
    plain = sdcfr.match(players, hands=100, quiet=True)
    assert sdcfr.match(players, hands=100, ranges=True, quiet=True).ci95[0] < plain.ci95[0] / 2


def test_players_with_other_menus_meet_in_real_chips():
    """One always folds to the other's raises, so it loses the blind that it posted."""
    folder = sdcfr.load("always-fold", game="nl_leduc")
    raiser = sdcfr.load("always-raise", game="nl_leduc(pot_fractions=[0.75])")
    assert sdcfr.match([raiser, folder], hands=10).mean == pytest.approx([750, -750])
    with pytest.raises(sdcfr.UsageError, match="different games"):
        sdcfr.match([raiser, sdcfr.load("uniform", game="nl_leduc(stack=50)")])
