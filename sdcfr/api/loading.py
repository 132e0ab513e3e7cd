"""Loading players, and making and checking games. Heavy imports wait until needed."""

from __future__ import annotations

from typing import TYPE_CHECKING

from sdcfr.inputs.game_spec import parse_game

if TYPE_CHECKING:
    from cfr.policies.policy import Policy
    from games.game import Game
    from sdcfr.inputs.own_code import Networks
    from sdcfr.inputs.players import AnyPlayer


def load(player: AnyPlayer, *, game: str | None = None, network: Networks = None) -> Policy:
    """The policy of `RUN[@N][:single|average|current]`, a file, a bot or a function."""
    from sdcfr.inputs.players import load_players
    from sdcfr.terminal.task_display import show_tasks

    with show_tasks() as report:
        return load_players([player], game, report, network)[0]


def make_game(spec: str) -> Game:
    """A batched game from a string such as `leduc` or `kuhn(players=3)`."""
    return parse_game(spec).build()


def check_game(
    game: str | type | Game, *, episodes: int = 1000, max_moves: int = 10_000, seed: int = 0
) -> None:
    """Raise `UsageError` with the rule that a game breaks, and the moves that lead there.

    It takes a GAME string, a class of any of the three kinds, or a batched game.
    """
    from games import conformance
    from games.adapters.parameters import FreeParameters
    from games.adapters.user_class import make_from_class

    if isinstance(game, str):
        game = make_game(game)
    elif isinstance(game, type):
        game = make_from_class(game, FreeParameters())
    conformance.check_game(game, episodes=episodes, max_moves=max_moves, seed=seed)
