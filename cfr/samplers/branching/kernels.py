"""One level of a traversal, compiled: which children to visit, and what comes back from them.

N states fall into G information sets and have M children.
"""

import numpy as np

from cfr.draws import pick_action
from games.compiling import kernel
from games.game import Doubles, Floats, Indices, Mask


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
            parent[child], actions[child], boost[child] = (
                row,
                pick_action(strategy, group, draws[row]),
                1,
            )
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
