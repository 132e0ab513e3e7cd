"""The functions behind both `import sdcfr` and the commands. Heavy imports wait until needed."""

from __future__ import annotations

import os
import time
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import Field

from games.errors import TrainingError, UsageError
from games.settings import Settings, Whole
from sdcfr.config import dump_plan, load_plan
from sdcfr.game_spec import parse_game
from sdcfr.results import EvalResult, Seconds, TrainResult
from sdcfr.validation import validated
from sdcfr.yaml_source import read_mapping

if TYPE_CHECKING:
    from cfr.policy import Policy
    from chief.run_folder import RunFolder
    from chief.settings import Plan
    from games.game import Doubles, Game
    from sdcfr.display import Display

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
    from sdcfr.display import make_display

    return train_plan(plan, out, make_display(plan, quiet))


def train_plan(plan: Plan, out: PathLike | None, display: Display) -> TrainResult:
    from sdcfr.next_steps import eval_command

    path, folder = _new_run(plan, out)
    try:
        with display:
            display.begin(path)
            from chief.training import run_training

            progress, digest = run_training(plan, folder, display)
    except BaseException as error:
        failure = _explained(error)
        if stored := len(folder.stored("advantage")):
            command = eval_command(path, "single" if plan.run.policy == "average" else None)
            failure.add_note(f"The run is kept up to iteration {stored}: {command}")
        else:
            folder.clear()
        if failure is error:
            raise
        raise failure from error
    seconds = Seconds(progress.traverse_seconds, progress.fit_seconds, progress.seconds)
    counts = progress.iterations, progress.traversals, progress.decisions
    display.finish(path, progress)
    return TrainResult(path, *counts, seconds, digest)


def load(player: PathLike, *, game: str | None = None) -> Policy:
    """The policy of `RUN[@N][:single|average|current]`, or of a bot such as `uniform`."""
    from sdcfr.players import find_player

    found = find_player(player, game)
    return found.load(found.env.build())


def evaluate(
    player: PathLike | Policy, *, game: str | None = None, method: str = "exact"
) -> EvalResult:
    """How much a best response gains against a player, by walking the whole game tree."""
    if method.lower() != "exact":
        raise UsageError(f"unknown method {method!r}: the only one is exact")
    from cfr.best_response import exploitability
    from games.tree import build_tree
    from sdcfr.players import find_player, require_game

    if isinstance(player, str | os.PathLike):
        found = find_player(player, game)
        rules = found.env.build()
        tree = build_tree(rules)  # first: a game that is too large is refused before any loading
        policy = found.load(rules)
    else:
        require_game(player, game)
        policy, tree = player, build_tree(player.game)
    unit = policy.game.unit
    result = exploitability(tree, policy.on_tree(tree), unit.per_payoff)
    figures = list(result.value), result.nash_conv, result.exploitability
    return EvalResult(policy.name, policy.iteration, unit.name, *figures)


class _PlaySettings(Settings):
    episodes: Whole = Field(ge=1, le=10**8)
    seed: Whole = Field(ge=0)


def play(
    players: Sequence[PathLike | Policy], episodes: int, *, game: str | None = None, seed: int = 0
) -> Doubles:
    """[episodes, seats] returns in the game's own payoff, with one player in each seat."""
    import numpy as np

    from cfr.play import play_episodes
    from sdcfr.players import seat_players

    given = {item.key: item for item in read_mapping({"episodes": episodes, "seed": seed})}
    settings = validated(_PlaySettings, given)
    seated = seat_players(players, game)
    return play_episodes(
        seated[0].game, seated, settings.episodes, np.random.default_rng(settings.seed)
    )


def make_game(spec: str) -> Game:
    """A batched game from a string such as `leduc` or `kuhn(players=3)`."""
    return parse_game(spec).build()


def _explained(error: BaseException) -> BaseException:
    """Failures of the machine as messages. Anything else is a bug, and keeps its traceback."""
    if isinstance(error, MemoryError) or "can't allocate memory" in str(error):  # torch's words
        return TrainingError(
            "training ran out of memory. Lower the networks' hidden or batch, the memories' sizes,"
            " or sampler.frontier"
        )
    return TrainingError(f"training stopped: {error}") if isinstance(error, OSError) else error


def _new_run(plan: Plan, out: PathLike | None) -> tuple[str, RunFolder]:
    from chief.run_folder import RunExistsError, RunFolder

    if out is not None:
        path = Path(out).expanduser()
        return str(path), RunFolder.create(path, dump_plan(plan))
    name, attempt = f"{plan.env.name}-{time.strftime('%Y%m%d-%H%M%S')}", 1
    while True:
        try:
            return _new_run(plan, Path("runs", name if attempt == 1 else f"{name}-{attempt}"))
        except RunExistsError:
            attempt += 1
