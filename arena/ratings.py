"""Ratings by OpenSkill's Plackett-Luce model: in a round robin, and on a run's ladder.

One game is a block of duplicate hands. A player can win most hands and still lose chips, so a
block goes to whoever won more in it.
"""

from collections.abc import Hashable, Iterator, Mapping
from itertools import combinations
from typing import NamedTuple

from openskill.models import PlackettLuce

from arena.pool import Pool
from cfr.evaluators.estimate import Estimate
from cfr.evaluators.match import play_block
from cfr.parallel import Threads
from cfr.policies.policy import Policy

_MODEL = PlackettLuce(tau=0.0)  # a stored player's skill does not drift
_BLOCKS = 4  # against each opponent
_KEPT = 4  # earlier checkpoints


class Rating(NamedTuple):
    mean: float = _MODEL.mu
    deviation: float = _MODEL.sigma


class LadderState(NamedTuple):
    """All that a ladder goes on from, but for the policies themselves."""

    policy: str
    pool: list[tuple[str, Rating]]  # by key
    earlier: list[tuple[int, Rating]]  # by iteration, in order
    blocks_played: int


class Standing(NamedTuple):
    iteration: int
    rating: Rating
    winnings: dict[str, Estimate]  # against the pool's entries by key, and the last checkpoint
    ladder: LadderState


class Ratings:
    def __init__(self) -> None:
        self._of: dict[Hashable, Rating] = {}

    def __getitem__(self, name: Hashable) -> Rating:
        return self._of.get(name, Rating())

    def __setitem__(self, name: Hashable, rating: Rating) -> None:
        self._of[name] = rating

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


class Ladder:
    """Rates a run's checkpoints as they come, against earlier ones and the pool."""

    def __init__(self, pool: Pool, hands: int) -> None:
        loaded = pool.load()
        self._pool, self._ratings = {key: loaded[key] for key in pool.rated}, Ratings()
        self._hands = max(1, hands // _BLOCKS)
        self._earlier: dict[int, Policy] = {}
        self._blocks_played = self.last_rated = 0

    def restore(self, state: LadderState, earlier: Mapping[int, Policy]) -> None:
        """`earlier` has those of its checkpoints that are still stored."""
        for name, rating in (*state.pool, *state.earlier):
            self._ratings[name] = rating
        self._earlier, self._blocks_played = dict(earlier), state.blocks_played
        self.last_rated = state.earlier[-1][0]

    def rate(self, iteration: int, policy: Policy, threads: Threads) -> Standing:
        """The policy is kept as an opponent, so it must not change later."""
        ratings, newest = self._ratings, max(self._earlier, default=None)
        ratings.enter(iteration, like=self.last_rated)
        self.last_rated = iteration
        opponents = dict[str | int, Policy](self._pool.items())
        opponents.update(self._earlier.items())
        blocks: dict[str | int, list[Estimate]] = {name: [] for name in opponents}
        for _ in range(_BLOCKS):
            self._blocks_played += 1
            for name, opponent in opponents.items():
                own, other = play_block(
                    policy, opponent, self._hands, 0, self._blocks_played, threads
                )
                ratings.record(iteration, name, own.mean - other.mean)
                blocks[name].append(own)
        self._keep(iteration, policy)
        winnings = {key: Estimate.pooled(blocks[key]) for key in self._pool}
        if newest is not None:
            winnings["@previous"] = Estimate.pooled(blocks[newest])
        state = LadderState(
            policy=policy.name,
            pool=[(key, ratings[key]) for key in self._pool],
            earlier=[(number, ratings[number]) for number in self._earlier],
            blocks_played=self._blocks_played,
        )
        return Standing(iteration, ratings[iteration], winnings, state)

    def _keep(self, iteration: int, policy: Policy) -> None:
        """The first, the newest, and a spread between them."""
        self._earlier[iteration] = policy
        if len(kept := list(self._earlier)) > _KEPT:
            closest = min(range(1, len(kept) - 1), key=lambda at: kept[at + 1] / kept[at - 1])
            del self._earlier[kept[closest]]
