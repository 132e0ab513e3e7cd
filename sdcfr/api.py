"""The functions behind both `import sdcfr` and the commands. Heavy imports wait until needed."""

from __future__ import annotations

import os
import shlex
import time
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

from games.errors import TrainingError, UsageError
from sdcfr.config import dump_plan, load_plan
from sdcfr.game_spec import parse_game
from sdcfr.results import EvalResult, Seconds, TrainResult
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
    plan = load_plan(config, read_mapping(overrides))
    from sdcfr.display import make_display

    return train_plan(plan, out, make_display(plan, quiet))


def train_plan(plan: Plan, out: PathLike | None, display: Display) -> TrainResult:
    path, folder = _new_run(plan, out)
    try:
        with display:
            display.begin(path)
            from chief.training import run_training

            progress, digest = run_training(plan, folder, display)
    except BaseException as error:
        stored = len(folder.stored("advantage"))
        if stored:
            error.add_note(f"Iterations 1 to {stored} are kept: sdcfr eval {shlex.quote(path)}")
        else:
            folder.clear()
        if isinstance(error, OSError | MemoryError):
            failure = TrainingError(f"training stopped: {error or 'out of memory'}")
            failure.__notes__ = getattr(error, "__notes__", [])
            raise failure from error
        raise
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
    from sdcfr.players import find_player

    if isinstance(player, str | os.PathLike):
        found = find_player(player, game)
        rules = found.env.build()
        tree = build_tree(rules)  # first: a game that is too large is refused before any loading
        policy = found.load(rules)
    else:
        _require_game(player, game)
        policy, tree = player, build_tree(player.game)
    unit = policy.game.unit
    result = exploitability(tree, policy.on_tree(tree), unit.per_payoff)
    figures = list(result.value), result.nash_conv, result.exploitability
    return EvalResult(policy.name, policy.iteration, unit.name, *figures)


def play(
    players: Sequence[PathLike | Policy], episodes: int, *, game: str | None = None, seed: int = 0
) -> Doubles:
    """[episodes, seats] returns in the game's own payoff, with one player in each seat."""
    import numpy as np

    from cfr.play import play_episodes

    seated = [load(p, game=game) if isinstance(p, str | os.PathLike) else p for p in players]
    if not seated or len(seated) != seated[0].game.players:
        raise UsageError(f"play needs one player for each seat of the game, not {len(seated)}")
    if episodes < 1:
        raise UsageError(f"episodes must be at least 1, not {episodes}")
    for policy in seated:
        _require_game(policy, game)
        if policy.game != seated[0].game:
            raise UsageError("these players were made for different games")
    return play_episodes(seated[0].game, seated, episodes, np.random.default_rng(seed))


def make_game(spec: str) -> Game:
    """A batched game from a string such as `leduc` or `kuhn(players=3)`."""
    return parse_game(spec).build()


def _require_game(policy: Policy, game: str | None) -> None:
    if game is not None and make_game(game) != policy.game:
        raise UsageError(f"this policy was made for another game than {game}")


def _new_run(plan: Plan, out: PathLike | None) -> tuple[str, RunFolder]:
    from chief.run_folder import RunExistsError, RunFolder

    if out is not None:
        path = Path(out).expanduser()
        return str(path), RunFolder.create(path, dump_plan(plan))
    name = f"{plan.env.name}-{time.strftime('%Y%m%d-%H%M%S')}"
    for attempt in count(1):
        try:
            return _new_run(plan, Path("runs", name if attempt == 1 else f"{name}-{attempt}"))
        except RunExistsError:
            continue
    raise AssertionError
