"""The samplers by name. To add one, subclass `Sampler` and list it here."""

from __future__ import annotations

import pkgutil
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

from pydantic import BeforeValidator, SerializeAsAny

from cfr.poker.blueprint.settings import BlockSettings, RangeSettings
from cfr.samplers.settings import (
    ExternalSettings,
    MultiOutcomeSettings,
    OutcomeSettings,
    SamplerSettings,
)
from games.common.settings import AnyCase, Settings, Variants, one_of

if TYPE_CHECKING:
    from cfr.samplers.sampler import BaseSampler
    from games.game import Game


class SamplerEntry(NamedTuple):
    settings: type[SamplerSettings]
    maker: str  # a name, so that checking a config compiles nothing
    algorithm: str = "cfr.algorithms.deep_cfr:DeepCfr"  # that learns from it


SAMPLERS = {
    "external": SamplerEntry(ExternalSettings, "cfr.samplers.branching:BranchingSampler"),
    "multi_outcome": SamplerEntry(MultiOutcomeSettings, "cfr.samplers.branching:BranchingSampler"),
    "outcome": SamplerEntry(OutcomeSettings, "cfr.samplers.outcome:OutcomeSampler"),
    "range": SamplerEntry(RangeSettings, "cfr.poker.blueprint.ranges.by_hand:make_range_sampler"),
    "block": SamplerEntry(
        BlockSettings,
        "cfr.poker.blueprint.blocks.sampler:BlockSampler",
        "cfr.poker.blueprint.blocks.algorithms:TowerCfr",
    ),
}


def make_sampler(game: Game, settings: SamplerSettings) -> BaseSampler[Any]:
    return pkgutil.resolve_name(SAMPLERS[settings.name].maker)(game, settings)


class _Choice(Settings):
    name: Annotated[str, AnyCase, one_of(SAMPLERS)]


def sampler_settings(given: Any) -> SamplerSettings:
    """Another sampler's keys are checked and left out, as a preset may have set them."""
    if isinstance(given, SamplerSettings):
        return given
    name = _Choice(name=given.get("name", "external")).name
    own, kept = SAMPLERS[name].settings, given | {"name": name}
    for other, (settings, *_) in SAMPLERS.items():
        foreign = (kept.keys() & settings.model_fields.keys()) - own.model_fields.keys()
        checked = settings.model_validate({"name": other} | {key: given[key] for key in foreign})
        for key in checked.model_dump(include=set(settings.exclusive), exclude_defaults=True):
            raise ValueError(f"sampler.{key} needs sampler={other}, and this is sampler={name}")
        kept = {key: value for key, value in kept.items() if key not in foreign}
    return own.model_validate(kept)


AnySamplerSettings = Annotated[
    SerializeAsAny[SamplerSettings],
    BeforeValidator(sampler_settings),
    Variants(lambda: [entry.settings for entry in SAMPLERS.values()]),
]
