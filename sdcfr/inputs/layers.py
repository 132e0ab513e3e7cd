"""A config is a stack of layers, such as a preset, a file and overrides. The last one counts."""

from collections.abc import Iterable, Sequence

from cfr.algorithms.settings import ALGORITHMS, AlgorithmSettings
from cfr.memories.settings import REGRET_RULES
from cfr.samplers.registry import SAMPLERS
from cfr.samplers.settings import SamplerSettings
from games.common.errors import UsageError
from sdcfr.inputs.game_spec import expand_game
from sdcfr.inputs.own_parameters import (
    clash_with,
    classes_in,
    expand_part,
    parameter_keys,
)
from sdcfr.inputs.validation import validated
from sdcfr.inputs.yaml_source import Setting, normal_key

Layer = dict[str, Setting]

# `regret=linear` is short for `regret.name=linear`.
NAMED_SECTIONS = ("game", "algorithm", "sampler", "regret", "device", "matchmaker")
_OPTIONAL_SECTIONS = (
    *("sampler", "regret", "advantage", "average", "sampler.baseline", "eval"),
    *("device", "matchmaker", "checkpoint", "recovery", "cluster", "single", "algorithm"),
)
CHOICES = ("algorithm.name", "sampler.name", "regret.name", "advantage.network", "average.network")
_LIMITS = (("iterations", "minutes"), ("eval.iterations", "eval.minutes"))  # either lifts both


def as_layer(settings: Iterable[Setting]) -> Layer:
    layer: Layer = {}
    for given in settings:
        if given.key.partition(".")[0] == "baseline":  # short for the section of that sampler
            given = given._replace(key=f"sampler.{given.key}")
        if given.key in _OPTIONAL_SECTIONS and given.value is None:
            continue  # a section whose keys are all commented out
        setting = given._replace(key=f"{given.key}.name") if given.key in NAMED_SECTIONS else given
        for item in expand_game(setting) if setting.key == "game.name" else expand_part(setting):
            if item.key in layer:
                raise UsageError(f"{item.origin}{item.key.removesuffix('.name')} is set twice")
            layer[item.key] = item
    return layer


def stack(layers: Sequence[Layer]) -> Layer:
    merged: Layer = {}
    for layer in layers:
        lifted: list[str] = []
        for limits in _LIMITS:
            if any(key in layer and layer[key].value is not None for key in limits):
                lifted += limits
        game = merged.get("game.name")
        if game and layer.get("game.name", game).value != game.value:
            lifted += [key for key in merged if key.startswith("game.")]
        for key, name in classes_in(merged).items():
            if classes_in(merged | layer).get(key) != name:
                lifted += parameter_keys(merged, key)
        if "matchmaker.pool" in layer:  # it implies its matchmaker
            lifted.append("matchmaker.name")
        if _sampler_in(merged).traversal != _sampler_in(merged | layer).traversal:
            lifted.append("sampler.traversals")
        merged = {key: item for key, item in merged.items() if key not in lifted} | layer
    return merged


def choices_in(layer: Layer) -> AlgorithmSettings:
    """The settings that choose a method and its networks, with every other at its default."""
    own = [f"sampler.{name}" for name in _sampler_in(layer).choices]
    return validated(
        AlgorithmSettings, {key: layer[key] for key in layer.keys() & {*CHOICES, *own}}
    )


def _sampler_in(layer: Layer) -> type[SamplerSettings]:
    """A name that is unknown is refused later."""
    name = normal_key(str(layer["sampler.name"].value)) if "sampler.name" in layer else ""
    return SAMPLERS[name].settings if name in SAMPLERS else SamplerSettings


def unread_key(key: str, layer: Layer) -> UsageError:
    """With the keys of its section that are read, and the choices under which it would be."""
    chosen, section = choices_in(layer), key.partition(".")[0]
    reader = f"regret={chosen.regret.name}" if key in chosen.regret.ignores else chosen.method.title
    own = ", ".join(one for one in chosen.keys_read() if one.startswith(f"{section}."))
    names = {"sampler": SAMPLERS, "regret": REGRET_RULES, "algorithm": ALGORITHMS}
    others = [
        f"{part}={name}"
        for part in names
        for name in names[part]
        if key in choices_in(layer | as_layer([Setting(part, name, "")])).keys_read()
    ]
    own_class = classes_in(layer).get(f"{section}.name")
    return UsageError(
        f"{layer[key].origin}{key} is not read by {reader}, which reads {own}. Leave it out"
        + "".join(f", or choose {other}" for other in others[:1])
        + (f". {clash_with(key, own_class)}" if own_class else "")
    )
