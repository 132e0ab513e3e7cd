from itertools import combinations_with_replacement

import numpy as np
import pytest

import sdcfr
from games.poker.engine.batches import as_hands
from games.poker.engine.cards import card_name, deck_of, mask_of

CARDS = {card_name(card): card for card in deck_of(13, 4)}


def mask(text):
    return mask_of(CARDS[text[at : at + 2]] for at in range(0, len(text), 2))


class Table:
    def __init__(self, spec, *moves, holes=(), board=(), runouts=0):
        self.game = sdcfr.make_game(spec).with_runouts(runouts)
        self.state, self.seats, self.done = self.game.start(np.array([0.3])), [], False
        as_hands(self.state)["hole"][0, : len(holes)] = list(map(mask, holes))
        as_hands(self.state)["board"][0, 1 : 1 + len(board)] = list(map(mask, board))
        self.play(*moves)

    def play(self, *moves):
        for move in moves:
            assert move in self.legal
            self.seats.append(self.game.seats(self.game.keys(self.state))[0])
            action = np.array([self.game.action_names.index(move)])
            self.state, (rewards,), (self.done,) = self.game.step(self.state, action, np.zeros(1))
            self.rewards = rewards.tolist()
        return self

    @property
    def legal(self):
        allowed = self.game.legal(self.game.keys(self.state))[0]
        return [name for name, ok in zip(self.game.action_names, allowed, strict=True) if ok]

    @property
    def level(self):
        return as_hands(self.state)["level"][0]


def test_flop_holdem_has_the_papers_betting_tree():
    tree = sdcfr.make_game("fhp").tree
    actions = np.bincount(tree.round[tree.decisions], tree.flat.children[tree.decisions])
    assert actions.tolist() == [21, 182]


def test_heads_up_the_small_blind_acts_first_and_then_last():
    assert Table("holdem", *["call"] * 8).seats == [0, 1, 1, 0, 1, 0, 1, 0]
    assert Table("holdem", "fold").rewards == [-50, 50]
    assert Table("holdem_6max", *["call"] * 8).seats == [2, 3, 4, 5, 0, 1, 0, 1]


def test_folding_needs_a_bet():
    assert "fold" not in Table("fhp", "call").legal


def test_limit_bets_double_on_the_turn_and_the_cap_counts_the_blind():
    table = Table("limit_holdem", *["raise"] * 3)
    assert (table.level, table.legal) == (400, ["fold", "call"])
    levels = [table.play("call", *["raise"] * 4).level for _ in range(3)]
    assert (levels, table.legal) == ([800, 1600, 2400], ["fold", "call"])


def test_the_least_raise_repeats_the_last_one_but_a_smaller_all_in_is_legal():
    spec = "holdem(pot_fractions=[0.01,4.9475],cap=4,stack=[{},100])"
    opening = "raise_0.01", "raise_4.9475"
    assert Table(spec.format(100), opening[0]).level == 200
    assert Table(spec.format(100), *opening).level == 2179
    assert Table(spec.format(100), *opening, "raise_0.01").level == 4158
    assert Table(spec.format(30), *opening, "all_in").level == 3000


def test_a_short_all_in_does_not_reopen_the_betting():
    spec = "holdem(players=3,small_blind=1,big_blind=2,pot_fractions=2.8,stack=[100,9.5,100])"
    table = Table(spec, "raise_2.8")
    assert table.level == 16
    assert (table.play("call", "all_in").level, table.legal) == (19, ["fold", "call"])
    assert table.play("call").legal == ["fold", "call"]


def test_a_pot_fraction_includes_the_call():
    spec = "holdem(players=3,small_blind=1,big_blind=2,pot_fractions=[0.6,1])"
    table = Table(spec, "call", "fold", "call")  # 5 in the pot, 2 from each who is left
    assert table.play("raise_0.6").level == 2 + 3
    assert table.play("raise_1").level == 2 + 14


def test_sizes_that_come_to_one_amount_are_one_action():
    assert Table("holdem(pot_fractions=[0.2,0.4,1],cap=4)").legal[2:] == [
        "raise_0.2",
        "raise_1",
        "all_in",
    ]
    assert Table("holdem(stack=3)").legal[2:] == ["raise_0.5", "all_in"]
    assert Table("holdem(stack=[100,10])", "all_in").legal == ["fold", "call"]


def test_each_side_pot_goes_to_its_best_hand_and_all_in_players_never_act():
    deal = {"holes": ["AsAh", "KsKh", "QsQh", "JsJh"], "board": ["2c7d9c", "3d", "4h"]}
    table = Table("holdem(players=4,stack=[2,3,100,100])", "raise_1", *["call"] * 3, **deal)
    table.play("raise_0.5", *["call"] * 5)
    assert (table.done, table.seats[4:]) == (True, [2, 3] * 3)
    # The last two put in 350, and then 600 each: half of a pot of 1,200.
    assert table.rewards == [4 * 200 - 200, 3 * 100 - 300, 2 * 650 - 950, -950]


def test_odd_chips_go_to_the_first_winner_after_the_button():
    deal = {"holes": ["2s3h", "2h3d", "2d3c"], "board": ["AsKsQs", "Js", "Ts"]}
    table = Table("holdem(players=3,small_blind=1,big_blind=2)", "call", "fold", **deal)
    assert table.play(*["call"] * 7).rewards == [-1, 1, 0]


@pytest.mark.parametrize("short", list(combinations_with_replacement([11, 12, 14, 17], 3)), ids=str)
def test_losers_side_pots_give_tied_winners_no_more_odd_chips(short):
    deal = {"holes": ["AsKh", "AhKs", "JsTh", "QsTd", "QhJh"], "board": ["2c7d9c", "3d", "4h"]}
    stacks = [3, 3, *(chips / 10 for chips in short)]
    table = Table(f"holdem(players=5,small_blind=5,big_blind=10,stack={stacks})", **deal)
    while not table.done:
        table.play("all_in" if "all_in" in table.legal else "call")
    assert table.rewards[:2] == [(sum(short) + 1) // 2, sum(short) // 2]


def test_flop5_and_push_fold_forbid_limping():
    assert Table("flop5").legal == ["fold", "raise_1"]
    assert (Table("flop5", "raise_1").level, Table("flop5", "raise_1").legal) == (
        300,
        ["fold", "call"],
    )
    assert Table("flop5", "raise_1", "call", "raise_1", "raise_1").legal == ["fold", "call"]
    assert Table("push_fold").legal == ["fold", "all_in"]
    assert Table(
        "push_fold", "all_in", "call", holes=["AsAh", "KsKh"], board=["2c7d9c3d4h"]
    ).rewards == [1000, -1000]


def test_an_all_in_can_be_paid_by_equity():
    deal = {"holes": ["AsAh", "KdKc"], "board": ["2c7d9h", "3s", "Kh"]}
    moves = [*["call"] * 4, "all_in", "call"]
    assert Table("holdem", *moves, **deal).rewards == [-10_000, 10_000]
    # Two kings are left in 44 cards.
    assert Table("holdem", *moves, **deal, runouts=44).rewards[0] == pytest.approx(10_000 * 40 / 44)
    # Aces win 81.3% against kings of the other suits.
    before = Table("holdem", "all_in", "call", **deal, runouts=100_000)
    assert (before.rewards[0] / 10_000 + 1) / 2 == pytest.approx(0.813, abs=0.004)


def test_every_card_is_as_likely_in_every_place():
    hands = as_hands(sdcfr.make_game("holdem_6max").start(np.random.default_rng(0).random(50_000)))
    groups = np.hstack([hands["hole"][:, :6], hands["board"][:, 1:]])
    assert (np.bitwise_count(np.bitwise_or.reduce(groups, axis=1)) == 17).all()
    counts = (groups[:, :, None] >> np.array(deck_of(13, 4)) & 1).sum(axis=0)
    expected = counts.mean(axis=1, keepdims=True)
    assert (np.abs(counts - expected) < 4.5 * np.sqrt(expected)).all()


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("holdem(players=7)", "at most 6"),
        ("holdem(stack=[100,50,20])", "one for each seat"),
        ("holdem(stack=1)", "counts big blinds"),
        ("holdem(stack=abc)", "list by seat"),
        ("holdem(stack=1e5)", "at most 2,000,000"),
        ("holdem(board=[3,3])", "at most 5 cards"),
        ("holdem(pot_fractions=[[1],[1]])", "one for each round"),
        ("holdem(pot_fractions=[0.5,1)", "bracket"),
        ("holdem_6max(pot_fractions=0.01)", "over 128 actions"),
        ("holdem(betting=pot-limit,pot_fractions=2)", "at most 1"),
        ("holdem(bet_sizes=2)", "no effect"),
        ("fhp(pot_fractions=1)", "no effect"),
        ("push_fold(all_in=false)", "nobody could bet"),
        ("push_fold(betting=pot_limit)", "nobody could bet"),
        ("limit_holdem(board=3)", "set game.bet_sizes .* as in this game's default"),
        ("nl_leduc(players=6)", "the deck has 6"),
        ("holdem(small_blind=200)", "must not exceed"),
        ("holdem(encoder=raw)", "strength or texture or cards"),
    ],
)
def test_impossible_rules_are_explained(spec, message):
    with pytest.raises(sdcfr.UsageError, match=message):
        sdcfr.make_game(spec)


def test_games_are_equal_by_their_rules_and_not_by_name_or_encoder():
    game = sdcfr.make_game("holdem_6max")
    assert game == sdcfr.make_game("holdem(players=6,encoder=cards)")
    assert game != sdcfr.make_game("holdem_6max(stack=99)")
