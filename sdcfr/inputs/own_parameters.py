"""Config keys for the parameters of own code: `regret.m`, or `advantage.network.width`."""

from collections.abc import Collection, Mapping
from functools import cache
from typing import Any

from pydantic.fields import FieldInfo

from cfr.algorithms.settings import AlgorithmSettings
from cfr.own_parameters import accepted_by, keywords_for, with_parameters
from chief.settings import RunSettings
from games.common.code_file import CodeFile, names_a_file
from games.common.errors import UsageError
from games.common.settings import AsWritten
from sdcfr.inputs.brackets import name_in, parameters_in
from sdcfr.inputs.validation import known_keys
from sdcfr.inputs.yaml_source import Setting


def expand_part(setting: Setting) -> list[Setting]:
    """`FILE.py:Class(m=0.5)` as the class and a key for each parameter. Others stay as they are."""
    key, origin, spec = setting.key, setting.origin, str(setting.value).strip()
    if not names_a_file(name := name_in(spec)) or names_a_file(spec) or key not in _part_keys():
        return [setting]
    if (parameters := parameters_in(spec, prefix_of(key), origin)) is None:
        raise UsageError(
            f"{origin}cannot read {spec!r}: write it as 'FILE.py:Class(name=value)', and in a list"
            " of YAML put quotes around it"
        )
    for clash in (one.key for one in parameters if one.key in _built_in()):
        raise UsageError(f"{origin}{clash_with(clash, name)}")
    return [setting._replace(value=name), *parameters]


def prefix_of(part_key: str) -> str:
    return f"{part_key.removesuffix('.name')}."


def classes_in(layer: Mapping[str, Setting]) -> dict[str, str]:
    """The names of the user's own, by key."""
    named = {key: str(layer[key].value).strip() for key in _part_keys() if key in layer}
    return {key: spec.rpartition(":")[2] for key, spec in named.items() if names_a_file(spec)}


def parameter_keys(layer: Mapping[str, Setting], part_key: str) -> list[str]:
    below = {key for key in layer if key.startswith(prefix_of(part_key))}
    return sorted(below - _built_in().keys())


def with_parameters_from(layer: Mapping[str, Setting], part_key: str, code: CodeFile) -> CodeFile:
    prefix, keys = prefix_of(part_key), parameter_keys(layer, part_key)
    return with_parameters(code, {key.removeprefix(prefix): layer[key].value for key in keys})


def parameters_by_key(parts: Mapping[str, CodeFile]) -> dict[str, Any]:
    return {
        prefix_of(key) + name: value
        for key, code in parts.items()
        for name, value in code.parameters
    }


def require_taken(parts: Mapping[str, CodeFile], written: Collection[str]) -> None:
    """The user wrote these keys. One of ours must not look as if it reached their class."""
    for part_key, code in parts.items():
        keywords_for(code)
        ours = _built_in().keys() - {part_key}
        for key in (key for key in written if key in ours and key.startswith(prefix_of(part_key))):
            if key.removeprefix(prefix_of(part_key)) in map(str.lower, accepted_by(code)):
                raise UsageError(clash_with(key, str(code)))


def clash_with(key: str, part: str) -> str:
    return f"{key} is a built-in key, so a parameter of {part} needs another name"


def _built_in() -> dict[str, FieldInfo]:
    return known_keys(AlgorithmSettings) | known_keys(RunSettings)


@cache
def _part_keys() -> tuple[str, ...]:
    """Those that may name a file."""
    return tuple(key for key, field in _built_in().items() if AsWritten in field.metadata)
