"""Who sits in the other seats while a player is trained."""

from typing import NamedTuple, Protocol

import numpy as np

from cfr.policies.policy import Profile


class TrainingMatch(NamedTuple):
    profile: Profile
    traversals: int
    self_play: bool


class Opponents(Protocol):
    def matches(
        self, player: int, traversals: int, latest: Profile, draw: float, rng: np.random.Generator
    ) -> list[TrainingMatch]:
        """Split the traversals. `draw` picks the opponents, and `rng` is for their own play."""
