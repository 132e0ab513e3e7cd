import numpy as np
import pytest

from games.poker.game import make_poker
from games.poker.parameters import Holdem
from tests.support.pokerkit_twin import Twin

HANDS_A_TABLE = 10


def random_table(rng):
    def pick(*options):
        return options[rng.integers(len(options))]

    players, board = int(rng.integers(2, 7)), pick((3, 1, 1), (3, 1, 1), (3,), (5,), (3, 2))
    # Heads-up with equal blinds, PokerKit lets the big blind act first.
    small, big = pick((50, 100), (1, 2), (3, 7), (10, 10) if players > 2 else (9, 10))
    ante = pick(0, 0, 1, big // 2)
    depth = pick(4, 12, 100)
    chips = rng.integers(ante + big + 1, depth * big, pick(1, players, players))
    table = {"players": players, "board": board, "ante": ante, "stack": (chips / big).tolist()}
    table |= {"small_blind": small, "big_blind": big, "encoder": "cards"}
    # A short deck makes ties, and so odd chips, common.
    table |= {"ranks": pick(13, 13, 5), "betting": pick("limit", "pot_limit", "no_limit")}
    if table["betting"] == "limit":
        sizes = [pick(1, 2) for _ in range(len(board) + 1)]
        return Holdem(**table, bet_sizes=[1, *sizes[1:]], cap=pick(2, 3, 4))
    sizes = (0.33, 0.5, 0.75, 1) if table["betting"] == "pot_limit" else (0.33, 0.5, 1, 2.5)
    menus = [rng.choice(sizes, pick(1, 2, 3), replace=False).tolist() for _ in (0, *board)]
    return Holdem(**table, pot_fractions=menus, all_in=pick(True, True, False), cap=pick(None, 3))


@pytest.mark.parametrize("hands", [1000, pytest.param(100_000, marks=pytest.mark.slow)])
def test_random_hands_agree_on_who_acts_what_is_legal_and_the_payoffs(hands):
    rng = np.random.default_rng(0)
    for _ in range(hands // HANDS_A_TABLE):
        game = make_poker(random_table(rng))
        for _ in range(HANDS_A_TABLE):
            play_both(game, rng)


def play_both(game, rng):
    state, done, moves = game.start(rng.random(1)), False, []
    twin, calling = Twin(game, state), rng.choice([1, 4])
    while not done:
        key, options = game.keys(state), twin.options()
        legal = [game.action_names[action] for action in np.flatnonzero(game.legal(key)[0])]
        context = game.parameters, moves
        assert game.seats(key)[0] == twin.seat, context
        assert sorted(legal) == sorted(options), context
        odds = np.array([calling if name == "call" else 1 for name in legal])
        moves.append(name := rng.choice(legal, p=odds / odds.sum()).item())
        twin.take(name, options[name])
        action = np.array([game.action_names.index(name)])
        state, (rewards,), (done,) = game.step(state, action, rng.random(1))
        assert done == (not twin.state.status), context
    assert rewards.tolist() == twin.payoffs, context
