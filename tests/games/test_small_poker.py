import pickle

import numpy as np
import pyspiel
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sdcfr
from games.poker.small import kernels
from games.tree import build_tree
from sdcfr.inputs.game_spec import parse_game

TWINS = ["kuhn", "kuhn(players=3)", "kuhn(players=5)", "leduc", "leduc(players=3,ranks=4)"]


@pytest.mark.parametrize("spec", TWINS)
def test_random_hands_agree_with_openspiel(spec):
    game, rng = sdcfr.make_game(spec), np.random.default_rng(0)
    twin = pyspiel.load_game(game.openspiel_name())
    for _ in range(300):
        theirs, cards, decisions = twin.new_initial_state(), [], []
        while not theirs.is_terminal():
            move = rng.choice(theirs.legal_actions())
            if theirs.is_chance_node():
                cards.append(move // game.rules.suits)
            else:
                decisions.append((theirs.current_player(), theirs.legal_actions(), move))
            theirs.apply_action(move)
        board = np.array([[*cards, -1][game.players]])
        state, done = kernels.deal(np.array([cards[: game.players]]), board), [False]
        for seat, their_legal, move in decisions:
            key = game.keys(state)
            legal = np.flatnonzero(game.legal(key)[0])
            assert not done[0]
            assert (game.seats(key)[0], len(legal)) == (seat, len(their_legal))
            state, rewards, done = game.step(state, legal[[their_legal.index(move)]], np.zeros(1))
        assert done[0]
        assert rewards[0].tolist() == pytest.approx(theirs.returns())


@pytest.mark.parametrize(
    ("spec", "infosets"),
    [
        ("kuhn", 12),
        ("kuhn(players=3)", 48),
        ("leduc", 288),
        # A round with cap 6 has 14 decisions, and 13 ways to go on.
        ("big_leduc", 12 * 14 + 12 * 12 * 13 * 14),
    ],
)
def test_every_information_set_has_an_encoding_of_its_own(spec, infosets):
    game = sdcfr.make_game(spec)
    keys = build_tree(game).keys
    assert len(keys) == infosets
    assert len(np.unique(game.features(keys), axis=0)) == infosets


@given(st.integers(0, 2**32))
def test_hidden_cards_never_change_a_key(seed):
    game, rng = sdcfr.make_game("leduc(players=3,ranks=9)"), np.random.default_rng(seed)
    states = game.start(rng.random(50))
    while len(states):
        keys, rows = game.keys(states), np.arange(len(states))
        changed = states.copy()
        changed[:, kernels.CARDS : kernels.CARDS + 3] = rng.integers(9, size=(len(states), 3))
        own = kernels.CARDS + game.seats(keys)
        changed[rows, own] = states[rows, own]
        changed[states[:, kernels.ROUND] == 0, kernels.BOARD] = rng.integers(9)
        assert (game.keys(changed) == keys).all()
        actions = (rng.random((len(states), 3)) + game.legal(keys)).argmax(axis=1)
        states, rewards, done = game.step(states, actions, rng.random(len(states)))
        assert np.abs(rewards.sum(axis=1)).max() < 1e-5
        states = states[~done]


def test_deals_are_drawn_without_replacement():
    states = sdcfr.make_game("leduc").start((np.arange(12_000) + 0.5) / 12_000)
    paired = states[:, kernels.CARDS] == states[:, kernels.BOARD]
    assert paired.mean() == pytest.approx(1 / 5)  # uniform over rank triples would give 1/4


def test_the_longest_betting_fits_in_a_key():
    game = sdcfr.make_game("leduc(ranks=13,cap=10)")
    spot = f"A A c{'r' * 10}c/c{'r' * 10}"
    keys = game.parse([spot])
    assert game.describe(keys) == [spot]
    assert game.legal(keys).tolist() == [[True, True, False]]


@pytest.mark.parametrize("spot", ["K Q rc/c", "kq rc/c", " k q  R C / C ", "KQrcc"])
def test_a_spot_may_be_typed_loosely(spot):
    game = sdcfr.make_game("leduc")
    assert game.describe(game.parse([spot])) == ["K Q rc/c"]


@pytest.mark.parametrize(
    ("spot", "reason"),
    [
        ("A", "no A"),
        ("K f", "fold where none is legal"),
        ("K rrr", "raise where none is legal"),
        ("K rf", "hand is over"),
        ("K rc", "board card is missing"),
        ("K Q r", "no board is dealt yet"),
        ("K Q r/c", "not at the end of the first round"),
        ("K Q rc//r", "not at the end of the first round"),
        ("", "write your card"),
    ],
)
def test_an_impossible_spot_is_explained(spot, reason):
    with pytest.raises(sdcfr.UsageError, match=reason):
        sdcfr.make_game("leduc").parse([spot])


def test_an_env_builder_is_a_small_pickle():
    builder = parse_game("big_leduc(ranks=13)")
    sent = pickle.dumps(builder)
    assert len(sent) < 500
    assert pickle.loads(sent).build() == builder.build()
    assert str(builder) == "big_leduc(ranks=13)"
