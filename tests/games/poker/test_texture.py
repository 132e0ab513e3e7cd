from itertools import combinations

import numpy as np
import pytest

import sdcfr
from games.conformance import check_game
from games.poker.engine.cards import card_name, mask_of
from games.poker.engine.hand_rank import hand_rank

STOCK = slice(-48, None)


@pytest.fixture(scope="module")
def game():
    return sdcfr.make_game("holdem(encoder=texture)")


def cards_of(game, *spots):
    return game.card_features(game.parse(spots))


@pytest.mark.parametrize("spec", ["royal_holdem", "nl_leduc(board=[1,1])", "holdem_6max(stack=9)"])
def test_it_conforms(spec):
    name, _, rules = spec.rstrip(")").partition("(")
    check_game(sdcfr.make_game(f"{name}({','.join(filter(None, ['encoder=texture', rules]))})"))


@pytest.mark.parametrize("shown", [3, 4, 5])
def test_strength_and_blockers_against_all_hands_agree_with_counting(game, shown):
    rng = np.random.default_rng(shown)
    for _ in range(4):
        cards = rng.permutation(game.deck).tolist()
        hole, board, rest = cards[:2], cards[2 : 2 + shown], cards[2 + shown :]
        own = hand_rank(mask_of(hole + board))
        edges = [np.sign(own - hand_rank(mask_of([*two, *board]))) for two in combinations(rest, 2)]
        spot = " ".join(map(card_name, hole + board)) + " " + "cc/" * (shown - 2)
        strength, blocked, _ = cards_of(game, spot)[0, STOCK].reshape(3, 16)[:, 0]
        assert strength / 2 == pytest.approx(np.mean(edges), abs=1e-3)
        assert blocked / 8 == pytest.approx(
            1 - len(edges) / (len(edges) + 2 * len(rest) + 1), abs=1e-3
        )


def test_a_hand_has_the_same_features_in_any_suits_and_any_company(game):
    spots = ["AsKs 2s7h9d Tc 3s cc/cc/cc/", "KdAd 9s2d7c Th 3d cc/cc/cc/", "QhQd 2s7h9d cc/"]
    together = cards_of(game, *spots, "5h4h 2s7h9d Tc 3s cc/cc/cc/")
    assert (together[0] == together[1]).all()
    assert all(
        (cards_of(game, spot)[0] == own).all() for spot, own in zip(spots, together, strict=False)
    )


def test_the_ace_of_a_flush_suit_blocks_the_strongest_range(game):
    holding, lacking = cards_of(
        game, *(f"{hole} 2s7s9s Jd 4h cc/cc/cc/" for hole in ("AsKd", "AcKd"))
    )
    assert holding[-17] > 1 + lacking[-17]


def test_its_features_never_change(game):
    """Stored networks read them."""
    spots = ["AsKd", "Th9h 8h7h2c cc/", "5c5d 8h7h2c Ah cc/cc/", "Qh3s 8h7h2c Ah 8d cc/cc/cc/"]
    features = cards_of(game, *spots)
    assert features @ np.cos(np.arange(165)) == pytest.approx(
        [-1.4379, 3.0006, 1.8114, 0.5459], abs=2e-3
    )
