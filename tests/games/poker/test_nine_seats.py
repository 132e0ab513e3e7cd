import numpy as np
import pytest

import sdcfr
from tests.sdcfr.test_review_tables import folds, table

NINE = "push_fold(players=9,stack=[8,12,5,20,10,15,7,25,9],encoder=cards)"


def test_the_ninth_seat_has_keys_of_its_own():
    game = sdcfr.make_game(NINE)
    keys = game.parse([f"AsAh {'f ' * folded}" for folded in range(8)])
    assert game.seats(keys).tolist() == [2, 3, 4, 5, 6, 7, 8, 0]
    assert game.legal(keys).tolist() == [[True, False, True]] * 8
    assert game.scene(keys[6:7])[0].startswith("You are player 9")
    again = game.parse(["AsAh all-in f f f f f c f all-in"])
    assert (game.previous(again)[0] == game.parse(["AsAh all-in f f f f f"])).all()


def test_nine_seats_are_solved_and_the_button_pushes_more_than_an_early_seat(tmp_path):
    result = sdcfr.solve(NINE, out=tmp_path / "nine", iterations=60, quiet=True)
    early, button = (sdcfr.query(result, "f " * n).probabilities[-1] for n in (1, 6))
    assert 0.03 < early < 0.25 < button < 0.55
    assert np.argmin(result.value) == 1
    with pytest.raises(sdcfr.UsageError, match="at most 9"):
        sdcfr.make_game("push_fold(players=10)")


def test_a_table_of_ten_is_reviewed(tmp_path):
    actions = ["d dh p10 AsAh", *folds(3, 4, 5, 6, 7, 8, 9, 10, 1)]
    (tmp_path / "a.phh").write_text(table(10, actions, stack=20, ante=0.25))
    (decision,) = sdcfr.review("search", tmp_path, quiet=True).decisions
    assert (decision.method, len(decision.stacks)) == ("push_or_fold", 10)
    assert decision.blinds_lost > 2.75  # the blinds and all ten antes
