"""The parameters of a user's own code: text in a config or a stored network, and then keywords."""

import inspect
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from games.adapters.parameters import FreeParameters
from games.common.code_file import CodeFile

# By role: any method that takes the parameters, and how many of its first arguments sdcfr gives.
_TAKERS = {
    "network": ("__init__", 3),
    "regret rule": ("__init__", 1),
    "algorithm": ("start", 1),
    "evaluator": (None, 1),
}


def with_parameters(code: CodeFile, values: Mapping[str, Any]) -> CodeFile:
    texts = FreeParameters.model_validate(values).model_extra or {}
    return replace(code, parameters=tuple(texts.items()))


def keywords_for(code: CodeFile) -> dict[str, Any]:
    """With the types that their text suggests. Refuses those that the code does not take."""
    if not code.parameters:
        return {}
    given = FreeParameters.model_validate(dict(code.parameters))
    method, _ = _TAKERS[code.role]
    return given.keywords(f"{code.name}.{method}" if method else code.name, accepted_by(code))


def accepted_by(code: CodeFile) -> dict[str, inspect.Parameter]:
    method, leading = _TAKERS[code.role]
    function = getattr(code.load_class(), method, None) if method else code.load("function")
    if not inspect.isfunction(function):  # such as the `__init__` of `object`
        return {}
    return dict(list(inspect.signature(function).parameters.items())[leading:])
