"""Training, loading, and making and checking games. Heavy imports wait until needed."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

from games.errors import UsageError
from sdcfr.inputs.config import load_plan
from sdcfr.inputs.game_spec import parse_game
from sdcfr.inputs.yaml_source import read_mapping
from sdcfr.results import TrainResult

if TYPE_CHECKING:
    from cfr.policies.policy import Policy
    from games.game import Game

PathLike = str | os.PathLike[str]


def train(
    config: PathLike | None = None,
    *,
    out: PathLike | None = None,
    quiet: bool = False,
    **overrides: Any,
) -> TrainResult:
    """Train from a preset's name or a YAML file, showing progress on stderr unless `quiet`.

    Overrides are config keys, nested as dicts: `train("leduc", sampler={"traversals": 8000})`.
    """
    if not isinstance(config, str | os.PathLike | None):
        raise UsageError("config is a preset's name or a file. Pass settings as train(**settings)")
    plan = load_plan(config, read_mapping(overrides))
    from sdcfr.runs import start_run

    return start_run(plan, out, quiet)[0]


def resume(
    run: PathLike, *, game: str | None = None, quiet: bool = False, **overrides: Any
) -> TrainResult:
    """Go on from a run's last checkpoint. `iterations` and `minutes` are totals for the run."""
    from sdcfr.runs import resume_run

    given = overrides if game is None else overrides | {"game": game}
    return resume_run(run, read_mapping(given), quiet)[0]


def load(player: PathLike, *, game: str | None = None) -> Policy:
    """The policy of `RUN[@N][:single|average|current]`, of a file, or of a bot like `uniform`."""
    from sdcfr.inputs.players import load_players
    from sdcfr.terminal.task_display import show_tasks

    with show_tasks() as report:
        return load_players([player], game, report)[0]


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
