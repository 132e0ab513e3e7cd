"""A round robin in blocks of duplicate hands, and the table that follows from its results."""

from collections.abc import Iterator, Mapping
from itertools import combinations
from typing import NamedTuple

from arena.ratings import Rating, Ratings
from cfr.evaluators.estimate import Estimate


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
