"""Rating a run's checkpoints as they come, against earlier ones and the pool."""

from arena.pool import Pool
from arena.ratings import Ratings, Standing
from cfr.evaluators.estimate import Estimate
from cfr.evaluators.match import play_block
from cfr.parallel import Threads
from cfr.policies.policy import Policy

_BLOCKS = 4  # against each opponent
_KEPT = 4  # earlier checkpoints


class Ladder:
    def __init__(self, pool: Pool, hands: int) -> None:
        loaded = pool.load()
        self._pool, self._ratings = {key: loaded[key] for key in pool.rated}, Ratings()
        self._hands = max(1, hands // _BLOCKS)
        self._earlier: dict[int, Policy] = {}
        self._blocks_played = 0

    def rate(self, iteration: int, policy: Policy, threads: Threads) -> Standing:
        """The policy is kept as an opponent, so it must not change later."""
        ratings, newest = self._ratings, max(self._earlier, default=None)
        ratings.enter(iteration, like=newest)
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
        return Standing(iteration, ratings[iteration], winnings)

    def _keep(self, iteration: int, policy: Policy) -> None:
        """The first, the newest, and a spread between them."""
        self._earlier[iteration] = policy
        if len(kept := list(self._earlier)) > _KEPT:
            closest = min(range(1, len(kept) - 1), key=lambda at: kept[at + 1] / kept[at - 1])
            del self._earlier[kept[closest]]
