"""The presets, and which of them suits a game."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import configs
from games.registry import EnvBuilder
from sdcfr.inputs.yaml_source import Setting, read_yaml

if TYPE_CHECKING:
    from games.game import Game

_FOLDER = Path(configs.__file__).parent
PRESETS = {file.stem: file for file in sorted(_FOLDER.glob("*.yaml"))}
_WITHOUT_HEADS = {"fhp": "fhp_by_decision"}
_TINY = 190  # information sets a player, which the last hidden layer of `tiny` can memorise
_CHEAP_TRAVERSAL = 10_000  # decisions


def defaults_for(env: EnvBuilder, *, heads: bool) -> list[Setting]:
    """Without `heads`, a preset that rests on `sampler.heads` gives way to one that does not."""
    if name := env.parameters.preset():
        return read_yaml(PRESETS[name if heads else _WITHOUT_HEADS.get(name, name)])
    game = env.build()
    settings = read_yaml(_FOLDER / "any_game" / f"{_kind(game)}.yaml")
    return [*settings, *_evaluation(game)]


def _kind(game: Game) -> str:
    import numpy as np

    from games.adapters.flat import Flat
    from games.size import footprint

    if game.batch_limit:  # its states step one by one
        return "solo" if game.players == 1 else "large"
    size = footprint(game, lambda _depth, legal: legal) if game.can_branch else None
    if not size or size.explodes or size.rows + size.others > _CHEAP_TRAVERSAL:
        return "solo" if game.players == 1 else "large"
    if not isinstance(game, Flat):
        return "batched"
    return "tiny" if np.bincount(game.tables.seats).max() <= _TINY else "small"


def _evaluation(game: Game) -> list[Setting]:
    """Where nothing exact can be had, matches show the progress."""
    from games.adapters.flat import Flat

    if game.batch_limit or (isinstance(game, Flat) and not game.recalls):
        chosen = {"method": "match", "opponent": "uniform", "hands": game.batch_limit or 20_000}
        return [Setting(f"eval.{key}", value, "") for key, value in chosen.items()]
    return []
