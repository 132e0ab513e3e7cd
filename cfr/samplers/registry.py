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


SAMPLERS = {
    "external": SamplerEntry(ExternalSettings, "cfr.samplers.branching:BranchingSampler"),
    "multi_outcome": SamplerEntry(MultiOutcomeSettings, "cfr.samplers.branching:BranchingSampler"),
    "outcome": SamplerEntry(OutcomeSettings, "cfr.samplers.outcome:OutcomeSampler"),
    "range": SamplerEntry(RangeSettings, "cfr.poker.blueprint.ranges.rows:make_range_sampler"),
    "block": SamplerEntry(BlockSettings, "cfr.poker.blueprint.blocks.sampler:BlockSampler"),
}


def make_sampler(game: Game, settings: SamplerSettings) -> BaseSampler[Any]:
    return pkgutil.resolve_name(SAMPLERS[settings.name].maker)(game, settings)


class _SamplerChoice(Settings):
    name: Annotated[str, AnyCase, one_of(SAMPLERS)]


def sampler_settings(given: Any) -> SamplerSettings:
    if isinstance(given, SamplerSettings):
        return given
    name = _SamplerChoice(name=given.get("name", "external")).name
    return SAMPLERS[name].settings.model_validate(given | {"name": name})


AnySamplerSettings = Annotated[
    SerializeAsAny[SamplerSettings],
    BeforeValidator(sampler_settings),
    Variants(lambda: [entry.settings for entry in SAMPLERS.values()]),
]
