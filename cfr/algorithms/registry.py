"""The algorithms by name, each with its own settings. docs/config.md explains the keys."""

from typing import Annotated, Any, NamedTuple

from pydantic import BeforeValidator, Field, SerializeAsAny

from games.common.code_file import CodeFile
from games.common.settings import AsWritten, Real, Settings, Variants, Whole, name_or_file


class AlgorithmEntry(NamedTuple):
    settings: type["AlgorithmChoice"]
    maker: str | None  # a name, so that checking a config imports no torch. None: the sampler's


ALGORITHMS: dict[str, AlgorithmEntry] = {}


class AlgorithmChoice(Settings):
    name: Annotated[str | CodeFile, name_or_file(ALGORITHMS, "algorithm"), AsWritten] = "deep_cfr"


class NfspSettings(AlgorithmChoice):
    anticipation: Real = Field(default=0.1, gt=0, le=1)
    replay: Whole = Field(default=20_000, ge=0, le=10**9)


class MmdSettings(AlgorithmChoice):
    temperature: Real = Field(default=0.05, ge=0, le=1e6)
    kl: Real = Field(default=0.05, ge=0, le=1e6)
    clip: Real | None = Field(default=0.2, gt=0, le=1e6)
    magnet_rate: Real = Field(default=0.0, ge=0, le=1)
    cooling: Real = Field(default=0.5, ge=0, le=2)
    visit_exponent: Real = Field(default=1.0, ge=0, le=1)


ALGORITHMS |= {
    "deep_cfr": AlgorithmEntry(AlgorithmChoice, None),
    "nfsp": AlgorithmEntry(NfspSettings, "cfr.algorithms.nfsp:Nfsp"),
    "mmd": AlgorithmEntry(MmdSettings, "cfr.algorithms.mmd:MagneticMirrorDescent"),
}


def _choice(given: Any) -> AlgorithmChoice:
    if isinstance(given, AlgorithmChoice):
        return given
    name = AlgorithmChoice(name=given.get("name", "deep_cfr")).name
    own = AlgorithmChoice if isinstance(name, CodeFile) else ALGORITHMS[name].settings
    for other, (settings, _) in ALGORITHMS.items():
        for key in sorted((given.keys() & settings.model_fields.keys()) - own.model_fields.keys()):
            raise ValueError(
                f"algorithm.{key} needs algorithm={other}, and this is algorithm={name}"
            )
    return own.model_validate(given)


AnyAlgorithmChoice = Annotated[
    SerializeAsAny[AlgorithmChoice],
    BeforeValidator(_choice),
    Variants(lambda: [entry.settings for entry in ALGORITHMS.values()]),
]
