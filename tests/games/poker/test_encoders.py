import multiprocessing
import time
from itertools import combinations

import numpy as np
import pytest

import sdcfr
from cfr.samples import empty_samples
from games.common.files import cache_folder
from games.common.table_cache import cached_table
from games.conformance import check_game
from games.game import unreported
from games.poker.encoders.strength import decoded, load_strength, locate
from games.poker.engine.batches import as_hands
from games.poker.engine.cards import deck_of, mask_of
from games.poker.engine.hand_rank import hand_rank
from games.tree import build_tree


@pytest.mark.parametrize(
    "spec",
    [
        "holdem(encoder=cards)",
        "holdem_6max(stack=[3,100,7.5,20,100,42],ante=10)",
        "holdem(players=3,betting=pot_limit,pot_fractions=[[1],[0.33,1],[0.5],[]])",
        "limit_holdem(players=6,encoder=cards)",
    ],
)
def test_variants_conform(spec):
    check_game(sdcfr.make_game(spec))


@pytest.mark.parametrize("encoder", ["strength", "cards"])
@pytest.mark.parametrize(
    "rules", ["ranks=3", "players=3,ranks=2,stack=[4,9,6]", "board=[1,1],stack=8"]
)
def test_no_two_information_sets_of_a_whole_game_look_alike(rules, encoder):
    game = sdcfr.make_game(f"nl_leduc({rules},encoder={encoder})")
    tree = build_tree(game)
    seen = np.column_stack([tree.seats, game.features(tree.keys)])
    assert len(np.unique(seen, axis=0)) == len(tree.keys) > 500


def test_hidden_cards_never_show():
    game, rng = sdcfr.make_game("holdem_6max"), np.random.default_rng(0)
    states, others = game.start(rng.random(200)), as_hands(game.start(rng.random(200)))
    while len(states):
        changed = as_hands(altered := states.copy())
        hidden = np.arange(changed["hole"].shape[1]) != changed["seat"][:, None]
        changed["hole"][hidden] = others["hole"][hidden]
        hidden = np.arange(4) > changed["round"][:, None]
        changed["board"][hidden] = others["board"][hidden]
        assert (game.keys(altered) == game.keys(states)).all()
        states, _, done = game.step(states, np.ones(200, np.int64), np.zeros(200))
        states = states[~done]


def test_the_order_of_rounds_is_remembered_but_not_that_of_suits():
    game = sdcfr.make_game("limit_holdem")
    spots = ["AsKs 2s7h9d Tc cc/cc/", "KdAd 9s2d7c Th cc/cc/", "AsKs 2s7hTc 9d cc/cc/"]
    same, renamed, reordered = game.features(game.parse(spots))
    assert (same == renamed).all()
    assert (same != reordered).any()


def test_a_stored_flop_holdem_sample_takes_32_bytes():
    assert sum(column.nbytes for column in empty_samples(sdcfr.make_game("fhp"), 1)) <= 32


def plain_strength(deck, hole, board):
    own = hand_rank(mask_of([*hole, *board]))
    others = combinations([card for card in deck if card not in [*hole, *board]], 2)
    return np.mean([np.sign(own - hand_rank(mask_of([*two, *board]))) + 1 for two in others]) / 2


@pytest.mark.parametrize("shown", [3, 4, 5])
def test_the_table_agrees_with_counting(shown):
    deck, rng = deck_of(6, 3), np.random.default_rng(shown)
    table = load_strength(6, 3, 2, 5, unreported)
    boards, values = (table.final_boards, table.final) if shown == 5 else table[1:3]
    for _ in range(8):
        cards = rng.permutation(deck).tolist()
        hole, board, rest = cards[:2], cards[2 : 2 + shown], cards[2 + shown :]
        finals = [
            plain_strength(deck, hole, [*board, *more]) for more in combinations(rest, 5 - shown)
        ]
        truth = [np.mean(finals), np.std(finals), plain_strength(deck, hole, board)]
        stored = values[locate(mask_of(hole), mask_of(board), boards, table.columns)]
        assert list(map(decoded, stored)) == pytest.approx(truth[: len(stored)], abs=0.012)


def test_equities_before_the_flop_are_the_published_ones():
    table = load_strength(13, 4, 2, 5, unreported)
    aces, seven_two = table.columns[12, 28], table.columns[5, 16]
    equities = [decoded(table.early[0, column, 0]) for column in (aces, seven_two)]
    assert equities == pytest.approx([0.852, 0.346], abs=0.005)


def build_slowly(log):
    def build():
        with open(log, "a") as file:
            file.write("built\n")
        time.sleep(0.5)
        return np.arange(100_000)

    return int(cached_table("race", build).sum())


def test_processes_that_start_together_build_a_table_once(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    with multiprocessing.get_context("fork").Pool(4) as pool:
        sums = pool.map(build_slowly, [tmp_path / "log"] * 4, chunksize=1)
    assert sums == [np.arange(100_000).sum()] * 4
    assert (tmp_path / "log").read_text() == "built\n"


@pytest.mark.parametrize("kept", [0, 20, 500])
def test_a_table_that_was_cut_short_is_built_again(tmp_path, monkeypatch, kept):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    cached_table("cut", lambda: np.arange(1000))
    file = cache_folder() / "cut.npy"
    file.write_bytes(file.read_bytes()[:kept])
    assert cached_table("cut", lambda: np.arange(1000)).tolist() == list(range(1000))


def test_without_a_writable_cache_a_table_is_kept_in_memory(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "file"))
    assert cached_table("any", lambda: np.arange(3)).tolist() == [0, 1, 2]


def test_building_a_table_reports_progress(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    reports = []
    for _ in range(2):
        sdcfr.make_game("fhp").prepare(lambda task, finished: reports.append((task, finished)))
    assert reports == [("building the table of hand strength, once on this machine", 1)]


def test_spots_are_read_as_people_type_them():
    game = sdcfr.make_game("holdem")
    forms = [
        "AsTd 7h8h9c r0.5 c / all-in",
        "td as 9C,8H,7H r.5 c allin",
        "As10d7h8h9cr0.50c/all_in ",
    ]
    assert game.describe(game.parse(forms)) == [game.describe(game.parse(forms[:1]))[0]] * 3


@pytest.mark.parametrize(
    ("spot", "message"),
    [
        ("AsAs", "As appears twice"),
        ("As", "seen 2 cards"),
        ("AsKd c c", "seen 5 cards"),
        ("AsKd r2", "move 1 of the hand is r2, but the legal moves there are f, c, r0.5"),
        ("AsKd f", "hand is over"),
        ("AsKd f c", "it is over"),
        ("AsKd c /", "before its round is over"),
        ("AsKx", "neither a card"),
    ],
)
def test_an_impossible_spot_is_explained(spot, message):
    with pytest.raises(sdcfr.UsageError, match=message):
        sdcfr.make_game("holdem").parse([spot])
