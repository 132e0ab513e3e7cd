"""Rating a run's checkpoints as they come, against earlier ones and the pool."""

from collections.abc import Mapping

from arena.matchmakers import LATEST, Matchmaker
from arena.ratings import Standing
from cfr.evaluators.estimate import Estimate
from cfr.evaluators.match import play_block
from cfr.parallel import Threads
from cfr.policies.policy import Policy

_BLOCKS = 4  # against each opponent
_KEPT = 4  # earlier checkpoints


class Ladder:
    def __init__(self, matchmaker: Matchmaker, pool: Mapping[str, Policy], hands: int) -> None:
        self._matchmaker, self._pool = matchmaker, pool
        self._hands = max(1, hands // _BLOCKS)
        self._earlier: dict[int, Policy] = {}
        self._blocks_played = 0

    def rate(self, iteration: int, policy: Policy, threads: Threads) -> Standing:
        """The policy is kept as an opponent, so it must not change later."""
        ratings, newest = self._matchmaker.ratings, max(self._earlier, default=None)
        ratings.enter(iteration, like=newest)
        keys = [str(pairing.seats[-1].key) for pairing in self._matchmaker.for_rating()]
        opponents: dict[str | int, Policy] = {key: self._pool[key] for key in keys}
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
        ratings.enter(LATEST.key, like=iteration)
        self._keep(iteration, policy)
        winnings = {key: Estimate.pooled(blocks[key]) for key in keys}
        if newest is not None:
            winnings["@previous"] = Estimate.pooled(blocks[newest])
        return Standing(iteration, ratings[iteration], winnings)

    def _keep(self, iteration: int, policy: Policy) -> None:
        """The first, the newest, and a spread between them."""
        self._earlier[iteration] = policy
        if len(kept := list(self._earlier)) > _KEPT:
            closest = min(range(1, len(kept) - 1), key=lambda at: kept[at + 1] / kept[at - 1])
            del self._earlier[kept[closest]]
