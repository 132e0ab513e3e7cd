"""Whether an enumerated game hides anything, which chooses its regret rule."""

from dataclasses import dataclass, replace

import pyspiel
import pytest

import sdcfr


@pytest.mark.parametrize(
    "name",
    [
        *("kuhn_poker", "leduc_poker", "first_sealed_auction", "matrix_rps", "blotto"),
        *("goofspiel(num_cards=3)", "nim(pile_sizes=1;2;2)", "hex(board_size=2)"),
        *("pig(winscore=3,diceoutcomes=3,horizon=5)", "dark_hex(board_size=2)"),
    ],
)
def test_it_agrees_with_openspiel(name):
    kind = pyspiel.load_game(name).get_type()
    is_open = kind.information == kind.Information.PERFECT_INFORMATION
    is_in_turns = kind.dynamics == kind.Dynamics.SEQUENTIAL
    assert sdcfr.make_game(f"openspiel:{name}").hides_nothing == (is_open and is_in_turns)


@dataclass(frozen=True)
class Race:
    """Players see only the total. A coin that nobody sees may decide one thing."""

    players, actions = 2, (1, 2)
    decides: str = "nothing"
    coin: int | None = None
    total: int = 0
    moves: int = 0
    is_rolling: bool = False

    def turn(self):
        if self.coin is None or self.is_rolling:
            return "chance"
        return None if self.total >= 5 + self._if("end") else self.moves % 2

    def chances(self):
        chance = 0.5 + 0.25 * (self.is_rolling and self._if("chance"))
        return {0: 1.0} if self.is_rolling and self._if("roll") else {0: chance, 1: 1 - chance}

    def legal(self):
        return self.actions

    def after(self, move):
        if self.coin is None:
            return replace(self, coin=move)
        if self.is_rolling:
            return replace(self, total=self.total + move, is_rolling=False)
        total = self.total + move + self._if("step")
        return replace(self, total=total, moves=self.moves + 1, is_rolling=True)

    def information(self):
        return str(self.total)

    def features(self):
        return [self.total / 5]

    def payoffs(self):
        won = (self.turn() is None) * (-1) ** self.moves * (1 + self._if("prize"))
        return [won, -won]

    def _if(self, thing):
        return int(self.decides == thing and self.coin == 1)


@pytest.mark.parametrize("decides", ["nothing", "end", "chance", "roll", "step", "prize"])
def test_only_what_matters_counts_as_hidden(decides, tmp_path):
    (file := tmp_path / "race.py").write_text(f"from {__name__} import Race")
    game = sdcfr.make_game(f"{file}:Race(decides={decides})")
    assert game.hides_nothing == (decides == "nothing")
