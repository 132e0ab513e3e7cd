"""The presets, and which of them suits a game."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import configs
from cfr.algorithms.registry import ALGORITHMS
from cfr.algorithms.settings import AlgorithmSettings
from cfr.poker.blueprint.settings import MAX_DECISIONS, BlockSettings
from chief.settings import Plan, RunSettings, unmet_needs
from games.common.code_file import names_a_file
from games.common.errors import UsageError
from games.registry import EnvBuilder
from sdcfr.inputs.layers import Layer, as_layer, sampler_in, stack
from sdcfr.inputs.validation import validated
from sdcfr.inputs.yaml_source import Setting, normal_key, read_mapping, read_yaml

if TYPE_CHECKING:
    from games.game import Game

_FOLDER = Path(configs.__file__).parent
PRESETS = {file.stem: file for file in sorted(_FOLDER.glob("*.yaml"))}
# For where heads or the `block` sampler cannot be used. A stand-in may have one of its own.
_STAND_INS = {
    **{name: f"{name}_by_decision" for name in ("flop5", "nl_leduc", "limit_holdem", "holdem")},
    "royal_holdem": "holdem_by_decision",
    "fhp": "fhp_heads",
    "fhp_raw_cards": "fhp_heads",
    "fhp_heads": "fhp_by_decision",
}
_METHOD = (
    "policy",
    "sampler",
    "regret",
    "advantage",
    "average",
)  # what another algorithm sets anew
_TINY = 190  # information sets a player, which the last hidden layer of `tiny` can memorise
_CHEAP_TRAVERSAL = 10_000  # decisions


def preset_under(env: EnvBuilder, layers: Sequence[Layer]) -> Layer:
    """The game's preset, or its stand-in if the layers rule out the method that it rests on."""
    *choices, last = _presets_for(env)
    if _algorithm_in(given := stack(layers)) != "deep_cfr" or _own_networks_in(given):
        return last
    for preset in choices:
        is_block = sampler_in(preset) is BlockSettings
        if _keeps_blocks(env, preset, layers) if is_block else _keeps_heads(preset, layers):
            return preset
    return last


def adapted(preset: Layer, given: Layer) -> Layer:
    """With the settings for another algorithm, or for the user's own networks."""
    is_tiny = any(key.endswith("ridge") and one.value for key, one in preset.items())
    if (algorithm := _algorithm_in(given)) != "deep_cfr":
        name = algorithm if algorithm in ALGORITHMS else "own"
        sized = _FOLDER / "algorithms" / f"{name}_tiny.yaml"
        file = sized if is_tiny and sized.exists() else sized.with_stem(name)
        kept = {key: one for key, one in preset.items() if key.partition(".")[0] not in _METHOD}
        preset = kept | as_layer(read_yaml(file))
    for section in _own_networks_in(given):
        preset = preset | as_layer(read_mapping(_for_own_network(preset, section), f"{section}."))
    return preset


def misses_blocks(plan: Plan) -> bool:
    """Whether the game's preset uses the `block` sampler, and the plan does not."""
    name = plan.env.parameters.preset()
    usual = name in _STAND_INS and sampler_in(_presets_for(plan.env)[0]) is BlockSettings
    return (
        usual
        and plan.algorithm.is_deep_cfr
        and not isinstance(plan.algorithm.sampler, BlockSettings)
    )


def response_algorithm(env: EnvBuilder) -> AlgorithmSettings:
    """What a game is trained with against a fixed opponent, if nothing else is said."""
    return validated(AlgorithmSettings, _presets_for(env)[-1])


def _algorithm_in(given: Layer) -> str:
    """A name that is unknown is refused later."""
    return (
        normal_key(str(given["algorithm.name"].value)) if "algorithm.name" in given else "deep_cfr"
    )


def _own_networks_in(given: Layer) -> list[str]:
    """Their sections."""
    named = (
        key
        for key, one in given.items()
        if key.endswith(".network") and names_a_file(str(one.value))
    )
    return [key.removesuffix(".network") for key in named]


def _for_own_network(preset: Layer, section: str) -> dict[str, Any]:
    """Plain gradient steps replace the methods that need to know a network's layers."""
    if not getattr(preset.get(f"{section}.ridge"), "value", None):
        return {"optimizer": "adam"}
    steps, rate = (
        (1000, 1e-2) if section == "average" and "algorithm.name" not in preset else (30, 3e-3)
    )
    return {"optimizer": "adam", "ridge": None, "steps": steps, "learning_rate": rate}


def _presets_for(env: EnvBuilder) -> list[Layer]:
    """The game's own, and then its stand-ins."""
    if name := env.parameters.preset():
        names = [name]
        while names[-1] in _STAND_INS:
            names.append(_STAND_INS[names[-1]])
        return [as_layer(read_yaml(PRESETS[name])) for name in names]
    game = env.build()
    settings = read_yaml(_FOLDER / "any_game" / f"{_kind(game)}.yaml")
    return [as_layer([*settings, *_evaluation(game)])]


def _keeps_blocks(env: EnvBuilder, preset: Layer, layers: Sequence[Layer]) -> bool:
    given, everything = stack(layers), stack([preset, *layers])
    if "sampler.name" in given:
        return sampler_in(given) is BlockSettings
    # Traversals that come without a sampler's name are meant as episodes.
    if "sampler.traversals" in given or not all(map(BlockSettings.reads, given)):
        return False
    raw_cards = getattr(env.parameters, "encoder", None) == "cards"
    if raw_cards and env.parameters.preset() != "fhp_raw_cards":  # they need settings of their own
        return False
    try:
        algorithm = validated(AlgorithmSettings, everything)
    except UsageError:  # `range` takes more hands; any other mistake is refused there too
        return False
    if {algorithm.advantage.network, algorithm.average.network} - {None, "towers"}:
        return False
    return not unmet_needs(validated(RunSettings, everything), algorithm) and _fits_blocks(env)


def _fits_blocks(env: EnvBuilder) -> bool:
    """The built-in games do, and asking them would cost a second."""
    if not env.parameters.model_dump(exclude_defaults=True, exclude={"encoder"}):
        return True
    from games.poker.game import require_heads_up

    return bool(require_heads_up(env.build(), "sampler=block").tree_within(MAX_DECISIONS))


def _keeps_heads(preset: Layer, layers: Sequence[Layer]) -> bool:
    everything = stack([preset, *layers])
    if sampler_in(everything) is not sampler_in(preset):
        return False
    algorithm = validated(AlgorithmSettings, everything)
    if "sampler.heads" in stack(layers):
        return bool(algorithm.sampler.needs())
    # A file that sets up its own sampler has sizes that are meant for rows of one decision.
    if any("sampler.name" in layer for layer in layers[:-1]):
        return False
    return not unmet_needs(validated(RunSettings, everything), algorithm)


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
