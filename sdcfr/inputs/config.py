"""From a preset or a file, and overrides, to a checked plan."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import yaml

from cfr.settings import AlgorithmSettings
from chief.machine import machine_memory
from chief.settings import Plan, RunSettings
from games.errors import UsageError
from games.registry import GAMES, EnvBuilder
from sdcfr.inputs.game_spec import (
    env_builder,
    expand_game,
    game_of_run,
    game_section,
    names_a_game,
    parameters_of,
)
from sdcfr.inputs.presets import PRESETS, defaults_for
from sdcfr.inputs.validation import known_keys, nearest, unknown_key, validated
from sdcfr.inputs.yaml_source import Setting, normal_key, read_mapping, read_yaml

Layer = dict[str, Setting]

DEFAULT_GAME = "leduc"
# `regret=linear` is short for `regret.name=linear`.
_NAMED_SECTIONS = ("game", "sampler", "regret", "device", "matchmaker")
_OPTIONAL_SECTIONS = (
    *("sampler", "regret", "advantage", "average", "baseline", "eval"),
    *("device", "matchmaker", "checkpoint", "recovery", "cluster"),
)
_LIMITS = ("iterations", "minutes")
# What a run's stored networks and memories rest on: keys, and whole sections.
_FIXED = (
    *("game", "seed", "sampler.name", "sampler.merge_rows", "sampler.explore", "sampler.heads"),
    *("regret", "advantage.hidden", "baseline.hidden", "average.memory", "average.weight_exponent"),
    *("matchmaker.name", "matchmaker.pool", "matchmaker.seats"),
)
_BYTES_A_LEARNER = 250 * 2**20  # a Ray worker with torch and numba, before any memory fills


def load_plan(config: str | os.PathLike[str] | None, overrides: Iterable[Setting] = ()) -> Plan:
    """Overrides go over the config. Under a file or a game's name lies the preset for that game."""
    given, name = _layer(overrides), normal_key(config) if isinstance(config, str) else ""
    if name in GAMES or (names_a_game(name) and not os.path.exists(str(config))):
        layers = _over_the_games_preset(str(config), [given])
    elif name in PRESETS:
        layers = [_layer(read_yaml(PRESETS[name])), given]
    else:
        file = [] if config is None else [_file_layer(_config_file(config), given)]
        layers = _over_the_games_preset(DEFAULT_GAME, [*file, given])
    plan = _plan(_stack(layers))
    _require_room_for_learners(plan.run)
    return plan


def response_algorithm(env: EnvBuilder) -> AlgorithmSettings:
    """What a game is trained with against a fixed opponent, if nothing else is said."""
    return validated(AlgorithmSettings, _layer(defaults_for(env, heads=False)))


def stored_plan(path: Path) -> Plan:
    """A run's resolved config. Presets play no part: they may have changed since."""
    return _plan(_stored_layer(path), game_by_user=False)


def resumed_plan(path: Path, overrides: Iterable[Setting]) -> Plan:
    """A run's config under overrides, unless they would invalidate what it has stored."""
    stored, given = stored_plan(path), _layer(overrides)
    before, named = _layer(read_mapping(_sections(stored))), "game.name" in given
    if stored.env.is_users_code and game_of_run(stored.env, env_builder(given) if named else None):
        before["game.name"] = given["game.name"]
    plan = _plan(_stack([before, given]), game_by_user=named)
    for key, setting in _layer(read_mapping(_sections(plan))).items():
        fixed = key in _FIXED or key.partition(".")[0] in _FIXED
        if fixed and (key not in before or setting.value != before[key].value):
            raise UsageError(
                f"{key.removesuffix('.name')} cannot change in a resumed run, as what it has stored"
                f" rests on it. To start afresh with that change, pass {path} to `sdcfr train`"
            )
    _require_room_for_learners(plan.run)
    return plan


def dump_plan(plan: Plan) -> str:
    """YAML with every key, which `load_plan` reads back to the same plan."""
    return yaml.dump(_sections(plan), Dumper=_ListsOnOneLine, sort_keys=False)


def _sections(plan: Plan) -> dict[str, Any]:
    parts = plan.run.model_dump(mode="json") | plan.algorithm.model_dump(mode="json")
    # A host outlives its cluster, and a run should never send our token to one that it names.
    address = "local" if plan.run.address == "local" else "auto"
    return {"game": game_section(plan.env)} | parts | {"address": address}


def _stored_layer(path: Path) -> Layer:
    settings = _layer(read_yaml(path))
    if "game.name" not in settings:
        raise UsageError(f"{path} is damaged: it names no game")
    return settings


class _ListsOnOneLine(yaml.SafeDumper):
    pass


_ListsOnOneLine.add_representer(
    list, lambda dumper, items: dumper.represent_sequence("tag:yaml.org,2002:seq", items, True)
)


def _over_the_games_preset(default_game: str, layers: list[Layer]) -> list[Layer]:
    layers = [_layer([Setting("game", default_game, "")]), *layers]
    env = env_builder(_stack(layers))
    preset = _layer(defaults_for(env, heads=True))
    if "sampler.heads" in preset and not _keeps_heads(preset, layers):
        preset = _layer(defaults_for(env, heads=False))
    return [preset, *layers]


def _keeps_heads(preset: Layer, layers: Sequence[Layer]) -> bool:
    """Whether the user's settings leave room for the `sampler.heads` of a preset."""
    chosen, everything = _stack(layers), _stack([preset, *layers])
    if "sampler.heads" in chosen:
        return validated(AlgorithmSettings, everything).sampler.heads
    # A file that sets up its own sampler has sizes that are meant for rows of one decision.
    if any("sampler.name" in layer for layer in layers[:-1]):
        return False
    del everything["sampler.heads"]
    unmet = validated(AlgorithmSettings, everything).unmet_by_heads()
    return not (unmet or validated(RunSettings, everything).matchmaker.pool)


def _file_layer(path: Path, given: Layer) -> Layer:
    """A run's own config is trusted no further here than when the run is loaded."""
    if path.name != "config.yaml" or not path.with_name("run.json").exists():
        return _layer(read_yaml(path))
    stored = stored_plan(path)
    if "game.name" not in given:
        stored.env.require_trust()
    return _layer(read_mapping(_sections(stored)))


def _config_file(config: str | os.PathLike[str]) -> Path:
    path = Path(config).expanduser()
    if not os.path.exists(path):
        guess = nearest(path.stem, PRESETS)
        raise UsageError(
            f"{config} is neither a file nor a preset. Did you mean {guess}?"
            f" The presets are {', '.join(PRESETS)}"
        )
    if path.suffix.lower() == ".py":
        raise UsageError(f"name the game's class too, as in {config}:MyGame")
    if (path / "config.yaml").is_file():
        raise UsageError(
            f"{config} is a run. To continue it, use `sdcfr resume`. To train afresh with its"
            f" config, pass {path / 'config.yaml'}"
        )
    return path


def _layer(settings: Iterable[Setting]) -> Layer:
    layer: Layer = {}
    for given in settings:
        if given.key in _OPTIONAL_SECTIONS and given.value is None:
            continue  # a section whose keys are all commented out
        setting = given._replace(key=f"{given.key}.name") if given.key in _NAMED_SECTIONS else given
        for item in expand_game(setting) if setting.key == "game.name" else [setting]:
            if item.key in layer:
                raise UsageError(f"{item.origin}{item.key.removesuffix('.name')} is set twice")
            layer[item.key] = item
    return layer


def _stack(layers: Sequence[Layer]) -> Layer:
    merged: Layer = {}
    for layer in layers:
        lifted: list[str] = []
        if any(key in layer and layer[key].value is not None for key in _LIMITS):
            lifted += _LIMITS
        game = merged.get("game.name")
        if game and layer.get("game.name", game).value != game.value:
            lifted += [key for key in merged if key.startswith("game.")]
        if "matchmaker.pool" in layer:  # it implies its matchmaker
            lifted.append("matchmaker.name")
        if _samples_boards(merged) != _samples_boards(merged | layer):
            lifted.append("sampler.traversals")
        merged = {key: item for key, item in merged.items() if key not in lifted} | layer
    return merged


def _samples_boards(layer: Layer) -> bool:
    sampler = layer.get("sampler.name")
    return sampler is not None and normal_key(str(sampler.value)) == "range"


def _plan(settings: Layer, *, game_by_user: bool = True) -> Plan:
    known = [key for model in (RunSettings, AlgorithmSettings) for key, _ in known_keys(model)]
    for key, setting in settings.items():
        if key not in known and not key.startswith("game."):
            parameters = known_keys(parameters_of(settings["game.name"].value), "game.")
            raise unknown_key(setting, [*_NAMED_SECTIONS, *dict(parameters), *known])
    env = env_builder(settings, by_user=game_by_user)
    return Plan(env, validated(RunSettings, settings), validated(AlgorithmSettings, settings))


def _require_room_for_learners(run: RunSettings) -> None:
    room = max(1, machine_memory() // _BYTES_A_LEARNER)
    if run.address == "local" and run.learners != "auto" and run.learners > room:
        raise UsageError(
            f"learners must be at most {room} here: each needs about 250 MiB of memory"
        )
