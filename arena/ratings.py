"""Ratings by OpenSkill's Plackett-Luce model, and the table of a round robin.

One game is a block of duplicate hands. A player can win most hands and still lose chips, so a
block goes to whoever won more in it.
"""

from collections.abc import Hashable, Iterator, Mapping
from itertools import combinations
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


class Fixture(NamedTuple):
    block: int
    first: int  # places among the players
    second: int


Results = Mapping[Fixture, tuple[Estimate, Estimate]]


class LeagueTable(NamedTuple):
    ratings: list[Rating]  # by player
    blocks: list[int]
    winnings: dict[tuple[int, int], Estimate]  # of one player against another


def fixtures(players: int, blocks: int) -> Iterator[Fixture]:
    """Every pair plays a block before any plays its next, so a league may stop at any time."""
    for block in range(blocks):
        yield from (Fixture(block, *pair) for pair in combinations(range(players), 2))


def league_table(players: int, results: Results) -> LeagueTable:
    ratings, blocks = Ratings(), [0] * players
    met: dict[tuple[int, int], list[Estimate]] = {}
    for (_, first, second), (own, other) in sorted(results.items()):
        ratings.record(first, second, own.mean - other.mean)
        for pair, winnings in (((first, second), own), ((second, first), other)):
            met.setdefault(pair, []).append(winnings)
            blocks[pair[0]] += 1
    pooled = {pair: Estimate.pooled(estimates) for pair, estimates in met.items()}
    return LeagueTable([ratings[player] for player in range(players)], blocks, pooled)
