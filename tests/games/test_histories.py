"""What a critic sees of an episode."""

import numpy as np
import pytest

import sdcfr
from cfr.samplers.episodes import play_moves
from cfr.samplers.sampler import Stepper, uniform
from cfr.samplers.settings import OutcomeSettings
from games.adapters.plain import PlainRules
from games.adapters.stepwise import Stepwise
from games.common.errors import BrokenGameError
from games.histories import Histories
from games.keys import group_keys


class Guess:
    """Nobody sees the coin, so only the game can show it."""

    players, actions = 1, (0, 1)

    def __init__(self, moves=()):
        self.moves = moves

    def turn(self):
        return ("chance", 0, None)[len(self.moves)]

    def chances(self):
        return {0: 0.5, 1: 0.5}

    def legal(self):
        return self.actions

    def after(self, move):
        return type(self)((*self.moves, move))

    def information(self):
        return "guess"

    def payoffs(self):
        return [len(self.moves) == 2 and self.moves[0] == self.moves[1]]

    def history_features(self):
        return [self.moves[0]]


def played(game, seat):
    histories, stepper = Histories(game), Stepper(game, OutcomeSettings(), np.random.default_rng(0))
    profiles = [lambda keys: uniform(game.legal(keys))]
    return histories, play_moves(stepper, seat, 2000, profiles, [1.0], histories)[0]


# Deals times the ways to come to the seat's turn. Only the last seat has seen everyone act.
@pytest.mark.parametrize(
    ("spec", "seat", "count"), [("kuhn", 1, 6 * 2), ("openspiel:kuhn_poker(players=3)", 2, 24 * 4)]
)
def test_every_history_has_features_of_its_own(spec, seat, count):
    histories, moves = played(game := sdcfr.make_game(spec), seat)
    features = histories.features(moves.histories)
    assert (histories.infosets(moves.histories) == moves.keys).all()
    assert (features[:, : game.feature_size] == game.features(moves.keys)).all()
    assert len(group_keys(moves.histories).keys) == len(np.unique(features, axis=0)) == count


def test_a_game_can_show_what_no_player_sees():
    histories, moves = played(Stepwise(PlainRules(Guess)), 0)
    coins = histories.features(moves.histories)[:, -1]
    assert ((coins == moves.actions) == moves.returns).all()
    assert 0.4 < coins.mean() < 0.6


@pytest.mark.parametrize(
    "shown", [lambda coin: [1] * (1 + coin), lambda coin: [np.inf if coin else 0], lambda coin: "x"]
)
def test_broken_history_features_are_the_games_fault(shown):
    class Broken(Guess):
        def history_features(self):
            return shown(self.moves[0])

    with pytest.raises(BrokenGameError, match="history_features"):
        played(Stepwise(PlainRules(Broken)), 0)
