"""Ratings by OpenSkill's Plackett-Luce model. One game is a block of duplicate hands.

A player can win most hands and still lose chips, so a block goes to whoever won more in it.
"""

from collections.abc import Hashable
from typing import NamedTuple

from openskill.models import PlackettLuce

from cfr.evaluators.estimate import Estimate

_MODEL = PlackettLuce(tau=0.0)  # a stored player's skill does not drift


class Rating(NamedTuple):
    mean: float = _MODEL.mu
    deviation: float = _MODEL.sigma


class Standing(NamedTuple):
    iteration: int
    rating: Rating
    winnings: dict[str, Estimate]  # against the pool's entries by key, and the last checkpoint


class Ratings:
    def __init__(self) -> None:
        self._of: dict[Hashable, Rating] = {}

    def __getitem__(self, name: Hashable) -> Rating:
        return self._of.get(name, Rating())

    def enter(self, name: Hashable, like: Hashable) -> None:
        """A newcomer, who is probably as good as that one."""
        self._of[name] = Rating(self[like].mean)

    def record(self, first: Hashable, second: Hashable, margin: float) -> None:
        """A block in which the first won `margin` more than the second."""
        teams = [[_MODEL.rating(*self[name])] for name in (first, second)]
        rated = _MODEL.rate(teams, ranks=[float(margin < 0), float(margin > 0)])
        for name, (rating,) in zip((first, second), rated, strict=True):
            self._of[name] = Rating(rating.mu, rating.sigma)
