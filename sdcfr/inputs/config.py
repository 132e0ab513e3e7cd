"""From a preset or a file, and overrides, to a checked plan."""

import os
from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import yaml

from cfr.algorithms.settings import AlgorithmSettings
from cfr.method import Method, keys_in
from chief.machine import room_for_learners
from chief.settings import Origin, Plan, RunSettings
from games.adapters.parameters import typed
from games.common.code_file import code_for
from games.common.errors import UsageError
from games.registry import GAMES
from sdcfr.inputs.game_spec import (
    env_builder,
    game_of_run,
    game_section,
    names_a_game,
    parameters_of,
)
from sdcfr.inputs.layers import NAMED_SECTIONS, Layer, as_layer, choices_in, stack, unread_key
from sdcfr.inputs.own_code import Networks, named_networks, require_named, with_code_read
from sdcfr.inputs.own_parameters import (
    classes_in,
    parameter_keys,
    parameters_by_key,
    require_taken,
    with_parameters_from,
)
from sdcfr.inputs.presets import PRESETS, adapted, named_preset, preset_under, response_algorithm
from sdcfr.inputs.validation import known_keys, suggestion, unknown_key, validated
from sdcfr.inputs.yaml_source import Setting, normal_key, read_mapping, read_yaml

DEFAULT_GAME = "leduc"
# What a run's stored networks and memories rest on: keys, and whole sections.
_FIXED = (
    *("game", "seed", "algorithm.name", "regret", "single"),
    *keys_in("sampler", "name merge_rows explore baseline.network baseline.hidden"),
    "sampler.baseline.history",
    *("advantage.network", "advantage.hidden", "average.memory", "average.weight_exponent"),
    *keys_in("algorithm", "hands hidden range_hidden"),
    *keys_in("matchmaker", "name pool seats"),
)
# A copy of a stored config may have all keys of `linear` and `discounted`, as no user's would.
_OF_TWO_RULES = {
    *keys_in("regret", "name memory weight_exponent discount_exponent discount_offset"),
    *keys_in("regret", "visit_prior rehearsal visit_exponent"),
}
_FIXED_UNLESS_FITTED = keys_in("average", "network hidden loss")  # it lasts through the run


def load_plan(
    config: str | os.PathLike[str] | None,
    overrides: Iterable[Setting] = (),
    must_read: Collection[str] | None = None,
) -> Plan:
    """Overrides go over the config. Under a file or a game's name lies the preset for that game.

    A key that the user set and the method does not read is refused, unless `must_read` lacks it.
    """
    given, name = as_layer(overrides), normal_key(config) if isinstance(config, str) else ""
    written, notice = given, None
    if name in GAMES or (names_a_game(name) and not os.path.exists(str(config))):
        layers, notice = _over_the_games_preset(str(config), [given])
    elif name in PRESETS:
        under, notice = named_preset(name, given)
        own = as_layer(one for one in read_yaml(PRESETS[name]) if one.key == "game")
        layers = [stack([under, own]), given]
    else:
        file, by_user = ({}, True) if config is None else _file_layer(_config_file(config), given)
        written = file | given if by_user else given
        layers, notice = _over_the_games_preset(DEFAULT_GAME, [file, given])
    layers[0] = adapted(layers[0], stack(layers[1:]))
    plan = _plan(stack(layers), written if must_read is None else must_read)
    plan = replace(plan, notice=notice, unread=plan.unread.intersection(written))
    plan = with_code_read(plan)
    require_taken(plan.own_code(), written)
    _require_room_for_learners(plan.run)
    preset = validated(RunSettings, layers[0])
    origin = Origin(preset.minutes, frozenset(stack(layers[1:])))
    return replace(plan, origin=origin) if preset.learners == "auto" else plan


def stored_plan(path: Path) -> Plan:
    """A run's resolved config. Presets play no part: they may have changed since."""
    return _plan(_stored_layer(path), (), game_by_user=False)


def resumed_plan(path: Path, overrides: Iterable[Setting], network: Networks = None) -> Plan:
    """A run's config under overrides, unless they would invalidate what it has stored."""
    stored, given = stored_plan(path), as_layer(overrides)
    before, named = as_layer(read_mapping(_sections(stored))), "game.name" in given
    if stored.env.is_users_code and game_of_run(stored.env, env_builder(given) if named else None):
        before["game.name"] = given["game.name"]
    own_code, networks = stored.algorithm.own_code(), named_networks(network)
    for key, file in own_code.items():
        if key not in given and file.role == "network" and (found := code_for(str(file), networks)):
            given[key] = Setting(key, str(found), "")
    plan = _plan(stack([before, given]), given, game_by_user=named)
    plan = with_code_read(plan, given)
    require_taken({key: file for key, file in plan.own_code().items() if key in given}, given)
    parts = plan.algorithm.own_code()
    for key, file in parts.items():
        if key in own_code and file.name == own_code[key].name:  # it may have moved
            before[key] = Setting(key, str(file), "")
    parameters = parameters_by_key(parts)
    for key in parameters.keys() & before.keys():
        if typed(parameters[key]) == typed(parameters_by_key(own_code).get(key)):  # 1e-1 is 0.1
            before[key] = Setting(key, parameters[key], "")
    all_fixed = {*_FIXED, *own_code, *parts}
    all_fixed.update(key for key in parameters if ".network." in key)
    all_fixed.update(f"sampler.{name}" for name in stored.algorithm.sampler.choices)
    all_fixed.update(() if stored.algorithm.method.fits_average else _FIXED_UNLESS_FITTED)
    for key, setting in as_layer(read_mapping(_sections(plan))).items():
        fixed = key in all_fixed or key.partition(".")[0] in all_fixed
        if fixed and (key not in before or setting.value != before[key].value):
            raise UsageError(
                f"{key.removesuffix('.name')} cannot change in a resumed run, as what it has stored"
                f" rests on it. To start afresh with that change, pass {path} to `sdcfr train`"
            )
    require_named(plan, apart_from=() if plan.run.eval.share else ["eval.method"])
    _require_room_for_learners(plan.run)
    return plan


def dump_plan(plan: Plan) -> str:
    """YAML with every key that is read, which `load_plan` reads back to the same plan."""
    return yaml.dump(_sections(plan), Dumper=_ListsOnOneLine, sort_keys=False)


def flat_settings(plan: Plan) -> dict[str, Any]:
    return {setting.key: setting.value for setting in read_mapping(_sections(plan))}


def _sections(plan: Plan) -> dict[str, Any]:
    read = plan.algorithm.keys_read()
    parts = plan.run.model_dump(mode="json") | _only(plan.algorithm.model_dump(mode="json"), read)
    for key, value in parameters_by_key(plan.own_code()).items():
        section, _, name = key.partition(".")
        parts[section][name] = value
    # A host outlives its cluster, and a run should never send our token to one that it names.
    address = "local" if plan.run.address == "local" else "auto"
    return {"game": game_section(plan.env)} | parts | {"address": address}


def _only(values: dict[str, Any], keys: Collection[str], prefix: str = "") -> dict[str, Any]:
    return {
        name: _only(value, keys, f"{prefix}{name}.") if isinstance(value, dict) else value
        for name, value in values.items()
        if isinstance(value, dict) or prefix + name in keys
    }


def _stored_layer(path: Path) -> Layer:
    settings = as_layer(read_yaml(path))
    if "game.name" not in settings:
        raise UsageError(f"{path} is damaged: it names no game")
    return settings


class _ListsOnOneLine(yaml.SafeDumper):
    pass


for _kind in (list, tuple):
    _ListsOnOneLine.add_representer(
        _kind, lambda dumper, items: dumper.represent_sequence("tag:yaml.org,2002:seq", items, True)
    )


def _over_the_games_preset(
    default_game: str, layers: list[Layer]
) -> tuple[list[Layer], str | None]:
    layers = [as_layer([Setting("game", default_game, "")]), *layers]
    given = stack(layers)
    preset, notice = preset_under(env_builder(given), given)
    # On top, or a game of another name would discard it with the preset's other parameters.
    encoder = {key: preset[key] for key in preset.keys() & {"game.encoder"} - given.keys()}
    return [preset, *layers, encoder], notice


def _file_layer(path: Path, given: Layer) -> tuple[Layer, bool]:
    """And whether a user wrote it. A run's is trusted no further than when the run is loaded."""
    if path.name != "config.yaml" or not path.with_name("run.json").exists():
        layer = as_layer(read_yaml(path))
        if not layer.keys() >= _OF_TWO_RULES:
            return layer, True
        return as_layer(read_mapping(_sections(_plan(layer, ())))), False
    stored = stored_plan(path)
    if "game.name" not in given:
        stored.env.require_trust()
    require_named(stored, apart_from=given)
    return as_layer(read_mapping(_sections(stored))), False


def _config_file(config: str | os.PathLike[str]) -> Path:
    path = Path(config).expanduser()
    if not os.path.exists(path):
        guess = suggestion(path.stem, PRESETS, or_all=False)
        raise UsageError(
            f"{config} is neither a file nor a preset.{guess} The presets are {', '.join(PRESETS)}"
        )
    if path.suffix.lower() == ".py":
        raise UsageError(f"name the game's class too, as in {config}:MyGame")
    if (path / "config.yaml").is_file():
        raise UsageError(
            f"{config} is a run. To continue it, use `sdcfr resume`. To train afresh with its"
            f" config, pass {path / 'config.yaml'}"
        )
    return path


def _plan(settings: Layer, must_read: Collection[str], *, game_by_user: bool = True) -> Plan:
    known = [key for model in (RunSettings, AlgorithmSettings) for key in known_keys(model)]
    owners = {key: part for part in classes_in(settings) for key in parameter_keys(settings, part)}
    for key, setting in settings.items():
        if key not in known and key not in owners and not key.startswith("game."):
            parameters = known_keys(parameters_of(settings["game.name"].value), "game.")
            error = unknown_key(setting, [*NAMED_SECTIONS, *parameters, *known])
            if own := classes_in(settings).get(network := f"{key.rpartition('.')[0]}.network"):
                raise UsageError(f"{error} A parameter of {own} is {network}.NAME")
            raise error
    env = env_builder(settings, by_user=game_by_user)
    run, chosen = validated(RunSettings, settings), choices_in(settings)
    unread = (settings.keys() & known_keys(AlgorithmSettings).keys()).difference(chosen.keys_read())
    unread |= {key for key, part in owners.items() if part in unread}
    for key in (key for key in must_read if key in unread):
        raise unread_key(owners.get(key, key), settings)
    if not chosen.method.infers_apart:
        unread |= {"device.inference"} if run.device.inference else set()
        run = _on_one_device(run, chosen.method, settings, must_read)
    algorithm = validated(
        AlgorithmSettings, {key: settings[key] for key in settings.keys() - unread}
    )
    plan = Plan(env, run, algorithm, partial(response_algorithm, env), unread=frozenset(unread))
    parts = plan.own_code().items()
    return plan.with_own_code({key: with_parameters_from(settings, key, one) for key, one in parts})


def _on_one_device(
    run: RunSettings, method: Method, settings: Layer, must_read: Collection[str]
) -> RunSettings:
    """So that no GPU is reserved for inference, where the method would leave it idle."""
    if run.device.inference and (key := "device.inference") in must_read:
        raise UsageError(
            f"{settings[key].origin}{key} is not read by {method.title}, which plays on the device"
            " that it fits on. Leave it out, or set device"
        )
    one = {"name": run.device.asked.fitting, "inference": None, "fitting": None}
    return run.model_copy(update={"device": run.device.model_copy(update=one)})


def _require_room_for_learners(run: RunSettings) -> None:
    room = room_for_learners()
    if run.address == "local" and run.learners != "auto" and run.learners > room:
        raise UsageError(
            f"learners must be at most {room} here: each needs about 330 MiB of memory"
        )
