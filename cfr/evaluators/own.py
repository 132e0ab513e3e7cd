"""A user's own evaluator, from a policy to figures. docs/extending.md has its contract."""

import inspect
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

from cfr.own_parameters import keywords_for
from cfr.policies.policy import Policy
from games.common.code_file import CodeFile
from games.common.errors import UsageError, blaming

_LONGEST_NAME = 100
_LARGEST = float(np.finfo(np.float32).max)  # that TensorBoard can hold


class OwnEvaluator:
    """Making one raises `UsageError` if the function cannot be called with a policy."""

    def __init__(self, given: CodeFile | Callable[..., Any]) -> None:
        if isinstance(given, CodeFile):
            self._name, function, keywords = given.name, given.load("function"), keywords_for(given)
        else:
            self._name, function, keywords = getattr(given, "__name__", "method"), given, {}
        if isinstance(function, type) or not callable(function):
            raise UsageError(f"the evaluator {self._name} must be a function f(policy)")
        try:
            inspect.signature(function).bind(None, **keywords)
        except TypeError as error:
            raise UsageError(
                f"the evaluator {self._name} cannot be called with a policy: {error}"
            ) from None
        self._function = partial(function, **keywords)

    def figures(self, policy: Policy) -> dict[str, float]:
        who = f"the evaluator {self._name}, given {policy.name},"
        with blaming(who):
            found = self._function(policy)
        if not isinstance(found, Mapping):
            raise UsageError(
                f"{who} must return a dict from names to numbers, not {type(found).__name__}"
            )
        return {_name(name, who): _number(value, name, who) for name, value in found.items()}


def _name(name: object, who: str) -> str:
    if not (isinstance(name, str) and name.isprintable() and 0 < len(name) <= _LONGEST_NAME):
        raise UsageError(
            f"{who} must name each figure with text of 1 to {_LONGEST_NAME} printable characters,"
            f" not {name!r:.120}"
        )
    return str(name)


def _number(value: Any, name: str, who: str) -> float:
    if getattr(value, "shape", None) == ():  # one number of numpy's or torch's
        value = value.item()
    if isinstance(value, int | float) and abs(value) <= _LARGEST:
        return float(value)
    found = f"shape {list(value.shape)}" if hasattr(value, "shape") else f"{value!r:.60}"
    raise UsageError(
        f"{who} must give a finite number within float32's range for {name}, and it gave {found}"
    )
