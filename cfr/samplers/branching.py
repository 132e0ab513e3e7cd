"""External and multi-outcome sampling, with all traversals advancing together level by level.

In a level, N states fall into G information sets and have M children.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cfr.draws import pick_action
from cfr.samplers.sampler import Sampler, Sink, Stepper, Walk, in_parts
from cfr.samplers.settings import ExternalSettings
from cfr.samplers.tallied import TalliedTraversal
from cfr.samples import Samples
from games.capabilities import Tallied
from games.common.compiling import kernel
from games.common.errors import UsageError
from games.game import Doubles, Floats, Game, Indices, Mask, States
from games.keys import group_keys
from games.size import EXPLOSIVE, MAX_BRANCHING_DEPTH, Footprint, footprint

# Under focus, recorded strategies weigh as if the traverser went on with this chance after every
# action. Any constant keeps the average true; this one gives early and late rounds similar weight.
_NOMINAL_CHANCE = 0.5


class BranchingSampler(Sampler[ExternalSettings]):
    """Branches at the traverser's decisions.

    With `explore` below 1, the advantages are still right, but lines that the traverser seldom
    plays have less weight.
    """

    def require_suitable(self) -> None:
        advice = "Use sampler=outcome, and in a game of many steps also sampler.trace=0.9"
        if not self.game.can_branch:
            raise UsageError(
                f"sampler={self.settings.name} must copy states, and this game cannot. {advice}"
            )
        if self.footprint.explodes:
            raise UsageError(
                f"sampler={self.settings.name} would explode on this game: one traversal has over"
                f" {EXPLOSIVE:,.0f} decisions or {MAX_BRANCHING_DEPTH} levels. {advice}"
            )

    def sample_regrets(self, walk: Walk, advantages: Sink, strategies: Sink | None = None) -> None:
        if isinstance(self.game, Tallied) and self.settings.can_tally:
            TalliedTraversal(self.game, self.settings.frontier, walk, advantages, strategies).run()
            return
        traversal = _Traversal(self.game, self.settings, walk, advantages, strategies)
        columns = 2 if self.settings.explore < 1 else 1
        for states in traversal.stepper.starts(walk.traversals):
            traversal.values(states, np.ones((len(states), columns), np.float32), depth=0)

    @cached_property
    def footprint(self) -> Footprint:
        def branches(depth: int, legal: Indices) -> Doubles:
            width = np.minimum(legal, self.settings.width(depth, self.game.actions))
            return np.minimum(width, 1 + self.settings.explore * width)  # focus ends the others

        return footprint(self.game, branches)


@dataclass
class _Traversal:
    game: Game
    settings: ExternalSettings
    walk: Walk
    advantages: Sink
    strategies: Sink | None  # the opponent's

    def __post_init__(self) -> None:
        self.stepper = Stepper(self.game, self.settings, self.walk.rng)

    def values(self, states: States, weights: Floats, depth: int) -> Floats:
        """[N] the traverser's sampled value of each state.

        `weights` has a column for the traverser's advantages. Under focus, a second one is for the
        opponent's strategies.
        """
        if len(states) > self.settings.frontier:
            parts = in_parts(self.settings.frontier, states, weights)
            return np.concatenate([self.values(some, theirs, depth) for some, theirs in parts])
        self.walk.decisions += len(states)
        infosets = group_keys(self.game.keys(states))
        own = self.game.seats(infosets.keys) == self.walk.traverser
        legal = self.game.legal(infosets.keys)
        strategy = self.walk.profile(infosets.keys)
        regret_weights = weights[:, 0].copy()
        branching = own[infosets.of_row] & (regret_weights > 0)  # otherwise it is only played out
        level = (infosets.of_row, branching, legal, strategy)

        width = self.settings.width(depth, self.game.actions)
        draws = self.stepper.draws(infosets.of_row, len(own))
        parent, actions, boost = choose_children(*level, draws, width)
        moves = infosets.of_row[parent] * self.game.actions + actions
        chance = self.stepper.draws(moves, legal.size)
        children = self.game.step(states.take(parent, axis=0), actions, chance)

        earned = children.rewards[:, self.walk.traverser].copy()
        live = np.flatnonzero(~children.done)
        if len(live):
            inherited = weights.take(parent, axis=0) * boost[:, None]
            if self.settings.explore < 1:
                chosen = np.flatnonzero(branching[parent])
                played = strategy[infosets.of_row[parent[chosen]], actions[chosen]]
                inherited[chosen] *= self._focus(played)
            below = children.states.take(live, axis=0), inherited.take(live, axis=0)
            del children  # one frontier a level stays alive during the descent, not two
            earned[live] += self.values(*below, depth + 1)

        sample, group = self.stepper.sample_rows(infosets)
        values, mean_advantages, visits = back_up(
            *level, regret_weights, parent, actions, earned * boost, sample, len(group)
        )
        rows = Samples(infosets.keys[group], mean_advantages, visits)
        self.advantages(rows.take(np.flatnonzero(own[group] & (visits > 0))))
        if self.strategies:
            if self.settings.explore < 1:
                visits = np.bincount(sample, weights[:, 1]).astype(np.float32)
            rows = Samples(rows.keys, strategy[group], visits)
            self.strategies(rows.take(np.flatnonzero(~own[group] & (visits > 0))))
        return values

    def _focus(self, played: Floats) -> Doubles:
        """[M, 2] factors for the weights after actions of these probabilities; 0 ends branching."""
        chance = np.minimum(played + self.settings.explore, 1)
        goes_on = self.walk.rng.random(len(played)) < chance
        return np.column_stack([goes_on, goes_on * _NOMINAL_CHANCE / chance])


@kernel
def choose_children(
    infoset: Indices, traversing: Mask, legal: Mask, strategy: Floats, draws: Doubles, width: int
) -> tuple[Indices, Indices, Floats]:
    """Up to `width` of the traverser's actions, all equally likely, and one of anyone else's.

    `traversing` is by state, and where it is false the action is drawn from the strategy.
    Returns each child's parent row, its action, and one over the chance that the traverser's
    choice included it.
    """
    options = np.zeros(len(legal), np.int64)
    listed = np.empty(legal.shape, np.int64)
    for group in range(len(legal)):
        for action in range(legal.shape[1]):
            if legal[group, action]:
                listed[group, options[group]] = action
                options[group] += 1
    parent = np.empty(len(infoset) * width, np.int64)
    actions = np.empty(len(parent), np.int64)
    boost = np.empty(len(parent), np.float32)
    child = 0
    for row in range(len(infoset)):
        group = infoset[row]
        if traversing[row]:
            count = options[group]
            taken = min(width, count)
            position = int(draws[row] * count) if taken < count else 0
            for _ in range(taken):
                parent[child], actions[child] = row, listed[group, position]
                boost[child] = count / taken
                position = position + 1 if position + 1 < count else 0
                child += 1
        else:
            parent[child], boost[child] = row, 1
            actions[child] = pick_action(strategy, group, draws[row])
            child += 1
    return parent[:child], actions[:child], boost[:child]


@kernel
def back_up(
    infoset: Indices,
    traversing: Mask,
    legal: Mask,
    strategy: Floats,
    weights: Floats,
    parent: Indices,
    actions: Indices,
    child_values: Floats,
    sample: Indices,
    samples: int,
) -> tuple[Floats, Floats, Floats]:
    """Each state's value, and the mean advantages and summed weight of each `sample` row.

    `child_values` are already boosted, and an action that was not visited counts as 0.
    """
    values = np.zeros(len(infoset), np.float32)
    sums = np.zeros((samples, legal.shape[1]))
    baselines = np.zeros(samples)
    totals = np.zeros(samples)
    for child in range(len(parent)):
        row, action = parent[child], actions[child]
        if traversing[row]:
            values[row] += strategy[infoset[row], action] * child_values[child]
            sums[sample[row], action] += weights[row] * child_values[child]
        else:
            values[row] = child_values[child]
    group_of = np.zeros(samples, np.int64)
    for row in range(len(infoset)):
        group_of[sample[row]] = infoset[row]
        totals[sample[row]] += weights[row]
        baselines[sample[row]] += weights[row] * values[row]
    advantages = np.zeros(sums.shape, np.float32)
    for row in range(samples):
        for action in range(legal.shape[1]):
            if legal[group_of[row], action]:
                advantages[row, action] = (sums[row, action] - baselines[row]) / totals[row]
    return values, advantages, totals.astype(np.float32)
