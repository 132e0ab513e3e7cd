"""External sampling in a game whose equal states can be tallied, so that each is expanded once.

A state stands for a number of traversals, which its actions and chance's outcomes share out. The
work is then bounded by the size of the game, and the noise falls with the traversals themselves,
not with their root. In a level, N states fall into G information sets, and make M moves.
"""

from dataclasses import dataclass

import numpy as np

from cfr.draws import spread_draws
from cfr.samplers.sampler import Sink, Walk, in_parts
from cfr.samples import Samples
from games.capabilities import Tallied
from games.common.compiling import kernel
from games.game import Doubles, Floats, Indices, Mask, States
from games.keys import group_keys


@dataclass
class TalliedTraversal:
    game: Tallied
    frontier: int
    walk: Walk
    advantages: Sink
    strategies: Sink | None  # the opponent's

    def run(self) -> None:
        self.values(*self.game.start_tallied(self.walk.traversals, self.walk.rng.random()))

    def values(self, states: States, counts: Indices) -> Doubles:
        """[N] the traverser's mean value over each state's traversals."""
        game, walk = self.game, self.walk
        if len(states) > self.frontier:
            parts = in_parts(self.frontier, states, counts)
            return np.concatenate([self.values(*part) for part in parts])
        walk.decisions += len(states)
        infosets = group_keys(game.keys(states))
        own = game.seats(infosets.keys) == walk.traverser
        legal = game.legal(infosets.keys)
        strategy = legal.astype(np.float32)
        if len(has_choice := np.flatnonzero(np.count_nonzero(legal, axis=1) > 1)):
            strategy[has_choice] = walk.profile(infosets.keys[has_choice])
        level = infosets.of_row, own, legal, strategy, counts

        draws = spread_draws(infosets.of_row, walk.rng.random(len(own)))
        parent, actions, taken = share_out(*level, draws)
        chance = walk.rng.random(len(parent))
        move, arrived, children = game.step_tallied(states[parent], actions, taken, chance)

        earned = children.rewards[:, walk.traverser].astype(np.float64)
        if len(live := np.flatnonzero(~children.done)):
            earned[live] += self.values(children.states[live], arrived[live])
        values, advantages, visits = back_up(*level, parent, actions, move, earned * arrived)
        if own.any():
            self.advantages(Samples(infosets.keys, advantages, visits).take(np.flatnonzero(own)))
        if self.strategies and not own.all():
            self.strategies(Samples(infosets.keys, strategy, visits).take(np.flatnonzero(~own)))
        return values


@kernel
def share_out(
    infoset: Indices, own: Mask, legal: Mask, strategy: Floats, counts: Indices, draws: Doubles
) -> tuple[Indices, Indices, Indices]:
    """Each move's state, action and traversals: all for the traverser, and else by the strategy."""
    parent = np.empty(len(infoset) * legal.shape[1], np.int64)
    actions, taken, move = np.empty_like(parent), np.empty_like(parent), 0
    for row in range(len(infoset)):
        group, edge, given = infoset[row], draws[row], 0
        for action in range(legal.shape[1]):
            if own[group]:
                count = counts[row] * legal[group, action]
            else:
                edge += np.float64(strategy[group, action]) * counts[row]
                count = min(int(edge), counts[row]) - given
            if count:
                parent[move], actions[move], taken[move] = row, action, count
                move, given = move + 1, given + count
        if given < counts[row]:  # the strategy's sum was rounded down
            if not given:
                parent[move], actions[move], taken[move] = row, strategy[group].argmax(), 0
                move += 1
            taken[move - 1] += counts[row] - given
    return parent[:move], actions[:move], taken[:move]


@kernel
def back_up(
    infoset: Indices,
    own: Mask,
    legal: Mask,
    strategy: Floats,
    counts: Indices,
    parent: Indices,
    actions: Indices,
    move: Indices,
    earned: Doubles,
) -> tuple[Doubles, Floats, Floats]:
    """Each state's value, and each information set's mean advantages and visits.

    Each child comes from a `move`, and has `earned` so much in all of its traversals.
    """
    values, sums, visits = np.zeros(len(infoset)), np.zeros(legal.shape), np.zeros(len(legal))
    for child in range(len(move)):
        row, action = parent[move[child]], actions[move[child]]
        group = infoset[row]
        sums[group, action] += earned[child]
        values[row] += earned[child] * (strategy[group, action] if own[group] else 1) / counts[row]
    expected = np.zeros(len(legal))
    for row in range(len(infoset)):
        visits[infoset[row]] += counts[row]
        expected[infoset[row]] += counts[row] * values[row]
    advantages = np.zeros(legal.shape, np.float32)
    for group in range(len(legal)):
        for action in range(legal.shape[1]):
            if legal[group, action]:
                advantages[group, action] = (sums[group, action] - expected[group]) / visits[group]
    return values, advantages, visits.astype(np.float32)
