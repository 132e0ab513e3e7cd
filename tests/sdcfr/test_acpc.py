import json
import socket

import pytest

import sdcfr
from tests.support.mock_dealer import Table, serving
from tests.support.whimsical import translating


@pytest.mark.parametrize(
    ("game", "stacks"),
    [
        ("holdem", 200),
        ("holdem(players=3)", None),
        ("limit_holdem", None),
        ("limit_holdem(players=3)", None),
    ],
)
def test_its_moves_are_legal_and_its_winnings_are_the_dealers(game, stacks):
    policy = translating(game)
    table = Table(policy.game, 60, stacks and [100 * stacks] * 2)
    with serving(table) as port:
        result = sdcfr.acpc(policy, "127.0.0.1", port, stacks=stacks, seed=0)
    score = table.won / 10 if "limit" in game else table.won  # its limit blinds are 5 and 10
    assert (result.hands, result.chips, result.invalid_actions) == (60, score, 0)
    assert result.mean == pytest.approx(10 * table.won / 60)


def script(*lines):
    """None stands for the player's answer."""

    def conversation(send, receive):
        for line in lines:
            receive() if line is None else send(line)

    return serving(conversation)


OUR_TURN = "MATCHSTATE:1:0::|AsKd\r\n"


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ([], "hung up before the first hand"),
        ([OUR_TURN, None], "in the middle of a hand"),
        (["HTTP/1.1 400 Bad Request\r\n"], "not of the form MATCHSTATE"),
        (["MATCHSTATE:1:0"], "has no end"),
        (["MATCHSTATE:0:0:r4:AsKd|\r\n"], "with blinds of 50 and 100 and stacks of 10000"),
        (["MATCHSTATE:0:0:r10000c///:AsKd|\r\n"], "its cards are not shown"),
        (["MATCHSTATE:1:0::|AsAs\r\n"], "As appears twice"),
        ([OUR_TURN, None, OUR_TURN], "was not over"),
    ],
)
def test_a_lost_connection_or_a_bad_message_is_named(run, lines, message):
    with script(*lines) as port:
        status, printed, error = run(
            "acpc", "uniform+translate", "127.0.0.1", str(port), "--game", "holdem"
        )
    assert (status, printed) == (1, "")
    assert message in error
    assert "So far: +0 chips in 0 hands" in error


def test_a_move_that_the_dealer_replaces_is_counted(run):
    with script(OUR_TURN, None, "MATCHSTATE:1:0:f:|AsKd\r\n") as port:
        command = (
            "acpc",
            "always-raise+translate",
            "127.0.0.1",
            str(port),
            "--game",
            "holdem",
            "--json",
        )
        result = json.loads(run(*command)[1])
    assert (result["chips"], result["invalid_actions"], result["ci95"]) == (-50, 1, None)


def test_an_odd_chip_is_split_as_the_dealer_splits_it():
    with script("MATCHSTATE:0:0:r251cr502fc/cc/cc/cc:2c3d|2d3c|/AsKsQs/Js/Ts\r\n") as port:
        assert (
            sdcfr.acpc("uniform+translate", "127.0.0.1", port, game="holdem(players=3)").chips
            == 125.5
        )


FOLDED_TO = "MATCHSTATE:0:0:f:AsKd|\r\n"


@pytest.mark.parametrize(
    ("game", "big_blind", "chips"),
    [("limit_holdem", None, 5), ("limit_holdem", 2, 1), ("fhp", None, 50), ("holdem", None, 50)],
)
def test_the_small_blind_is_won_in_the_dealers_chips(game, big_blind, chips):
    with script(FOLDED_TO) as port:
        result = sdcfr.acpc("uniform+translate", "127.0.0.1", port, game=game, big_blind=big_blind)
    assert (result.chips, result.big_blind, result.mean) == (chips, 2 * chips, 500)


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        (["--hands", "3"], 1, "+10 chips in 2 of 3 hands"),
        (["--hands", "2"], 0, "2 of 2 expected"),
        ([], 0, "2 when the dealer hung up"),
    ],
)
def test_a_match_that_ends_early_is_told_from_a_whole_one(run, options, status, message):
    with script(FOLDED_TO, FOLDED_TO) as port:
        found = run(
            "acpc", "uniform+translate", "127.0.0.1", str(port), "--game", "limit_holdem", *options
        )
    assert found[0] == status
    assert message in found[1] + found[2]


@pytest.mark.parametrize("total", [3000, 1900])
def test_the_opener_may_raise_again_after_a_short_all_in(total):
    """The least raise is still to 1,900, as it was before the all-in."""
    asked = f"MATCHSTATE:1:0:r1000r1200cr{total}:|AsKd|\r\n"
    over = f"MATCHSTATE:1:0:r1000r1200cr{total}f///:2c2d|AsKd|3c3d/7h8h9c/Js/Qs\r\n"
    with script(asked, None, over) as port:
        table = {"game": "holdem(players=3)", "stacks": [12, 100, 100]}
        assert sdcfr.acpc("uniform+translate", "127.0.0.1", port, **table).chips == -1200


def test_a_dealer_that_is_not_there_is_named():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        with pytest.raises(ConnectionError, match="cannot reach a dealer"):
            sdcfr.acpc("uniform+translate", *reserved.getsockname(), game="holdem")
        with pytest.raises(sdcfr.UsageError, match="poker with blinds"):
            sdcfr.acpc("uniform+translate", *reserved.getsockname(), game="kuhn")
