"""External and multi-outcome sampling, with all traversals advancing together level by level."""

import numpy as np

from cfr.samplers.branching.kernels import back_up, choose_children
from cfr.samplers.sampler import Sampler, Sink
from cfr.samples import Samples
from games.game import Doubles, Floats, States
from games.keys import group_keys

# Under focus, recorded strategies weigh as if the traverser went on with this chance after every
# action. Any constant keeps the average true; this one gives early and late rounds similar weight.
_NOMINAL_CHANCE = 0.5


class Traversal(Sampler):
    """Branches at the traverser's decisions.

    Summed over its samples, an information set's weight times advantage, divided by the number of
    traversals, is an unbiased estimate of its counterfactual regret. With `explore` below 1, the
    advantages are still right, but lines that the traverser seldom plays have less weight.
    """

    def sample_regrets(self, count: int, advantages: Sink, opponent: Sink | None = None) -> None:
        """With two players, `opponent` gets the other's strategy, weighted by its own reach."""
        for chunk in self._chunks(count):
            weights = np.ones((chunk, 2), np.float32)
            self._values(self._start(chunk), weights, 0, advantages, opponent)

    def _values(
        self, states: States, weights: Floats, depth: int, advantages: Sink, opponent: Sink | None
    ) -> Floats:
        """[N] the traverser's sampled value of each state.

        `weights` is [N, 2]: of the traverser's advantages, and of the opponent's strategies.
        """
        limit = self.settings.frontier
        if len(states) > limit:
            parts = [slice(start, start + limit) for start in range(0, len(states), limit)]
            return np.concatenate(
                [self._values(states[p], weights[p], depth, advantages, opponent) for p in parts]
            )
        self.decisions += len(states)
        infosets = group_keys(self.game.keys(states))
        own = self.game.seats(infosets.keys) == self.traverser
        legal = self.game.legal(infosets.keys)
        strategy = self.profile(infosets.keys)
        regret_weights = weights[:, 0].copy()
        branching = own[infosets.of_row] & (regret_weights > 0)  # otherwise it is only played out
        level = (infosets.of_row, branching, legal, strategy)

        width = self.settings.width(depth, self.game.actions)
        draws = self._draws(infosets.of_row, len(own))
        parent, actions, boost = choose_children(*level, draws, width)
        chance = self._draws(infosets.of_row[parent] * self.game.actions + actions, legal.size)
        children = self.game.step(states.take(parent, axis=0), actions, chance)

        earned = children.rewards[:, self.traverser].copy()
        live = np.flatnonzero(~children.done)
        if len(live):
            inherited = weights.take(parent, axis=0) * boost[:, None]
            if self.settings.explore < 1:
                chosen = np.flatnonzero(branching[parent])
                played = strategy[infosets.of_row[parent[chosen]], actions[chosen]]
                inherited[chosen] *= self._focus(played)
            below = children.states.take(live, axis=0), inherited.take(live, axis=0)
            del children  # one frontier a level stays alive during the descent, not two
            earned[live] += self._values(*below, depth + 1, advantages, opponent)

        sample, group = self._sample_rows(infosets)
        values, mean_advantages, visits = back_up(
            *level, regret_weights, parent, actions, earned * boost, sample, len(group)
        )
        rows = Samples(infosets.keys[group], mean_advantages, visits)
        advantages(rows.take(np.flatnonzero(own[group] & (visits > 0))))
        if opponent:
            if self.settings.explore < 1:
                visits = np.bincount(sample, weights[:, 1]).astype(np.float32)
            rows = Samples(rows.keys, strategy[group], visits)
            opponent(rows.take(np.flatnonzero(~own[group] & (visits > 0))))
        return values

    def _focus(self, played: Floats) -> Doubles:
        """[M, 2] factors for the weights after actions of these probabilities; 0 ends branching."""
        chance = np.minimum(played + self.settings.explore, 1)
        goes_on = self.rng.random(len(played)) < chance
        return np.column_stack([goes_on, goes_on * _NOMINAL_CHANCE / chance])
