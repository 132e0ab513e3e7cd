"""A user's own algorithm, with its mistakes turned into messages. See docs/extending.md."""

from functools import cache
from numbers import Real
from typing import Any

import numpy as np
import torch

from cfr.algorithms.episodic import Algorithm
from cfr.team import totals
from games.common.code_file import CodeFile
from games.common.errors import UsageError


@cache
def checked_class(code: CodeFile) -> type:
    made: Any = code.load_class()
    if not issubclass(made, Algorithm):
        raise UsageError(f"the algorithm {code} must be a subclass of sdcfr.Algorithm")
    if made.__abstractmethods__:
        raise UsageError(f"the algorithm {code} needs a method learn(self, player, iteration)")

    def initialise(self: Algorithm, *arguments: Any, **options: Any) -> None:
        with code.blamed(".start"):
            made.__init__(self, *arguments, **options)

    def learn(self: Algorithm, player: int, iteration: int) -> float | None:
        with code.blamed(f".learn, in iteration {iteration},"):
            loss = made.learn(self, player, iteration)
        if isinstance(loss, torch.Tensor) and not loss.shape:
            loss = loss.item()
        if not isinstance(loss, Real | None):
            found = f"shape {list(loss.shape)}" if hasattr(loss, "shape") else type(loss).__name__
            raise UsageError(
                f"{code.name}.learn must return one number or None, and it gave {found}"
            )
        for name, value in self.state.items():
            if not isinstance(name, str):
                raise UsageError(f"the keys of {code.name}.state must be strings, not {name!r}")
            if (
                not isinstance(value, np.ndarray)
                or not value.ndim
                or value.dtype.kind not in "biuf"
            ):
                raise UsageError(
                    f"{code.name}.state[{name!r}] must be a numpy array of numbers with at least"
                    " one dimension, so that a checkpoint can hold it"
                )
        _require_agreement(self, player, code)
        return None if loss is None else float(loss)

    return type(code.name, (made,), {"__init__": initialise, "learn": learn})


def _require_agreement(algorithm: Algorithm, player: int, code: CodeFile) -> None:
    """Only the first Learner's network is stored, so the others' work would be lost unseen."""
    team, own = algorithm._team, algorithm.policies[player].flat
    team.broadcast_(first := own.clone())
    if totals(team, not torch.allclose(own, first, rtol=1e-2, atol=1e-3, equal_nan=True))[0]:
        raise UsageError(
            f"{code.name}.learn left the Learners with different policies. Change networks only"
            " by self.step or by copying each other, or set learners=1"
        )
