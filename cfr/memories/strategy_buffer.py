"""Which iterations' networks a bounded `single` keeps.

Past the bound, the two neighbours with the least weight become one. It is either of them, drawn by
weight, and has the weight of both. Every iteration so keeps its weight in expectation, and the
total is exact, which leaves the mixture unbiased. Neighbours play alike, so it adds little noise.
"""

from collections.abc import Sequence

import numpy as np

from cfr.draws import Stream

Mixture = dict[int, float]  # weights by iteration, in order


def thinned(weights: Sequence[float], capacity: int, seed: int) -> Mixture:
    """Of iterations 1, 2 and so on. It keeps the newest, and what it drops stays dropped."""
    draws = Stream.THINNING.random(seed, 0).random(len(weights))
    iterations, held = list[int](), np.zeros(min(capacity, len(weights)))
    for iteration, (weight, draw) in enumerate(zip(weights, draws, strict=True), start=1):
        if len(iterations) == capacity:
            pairs = held[:-1] + held[1:]
            first = int(pairs.argmin())
            del iterations[first + int(draw * pairs[first] < held[first])]
            held[first], held[first + 1 : -1] = pairs[first], held[first + 2 :]
        held[len(iterations)] = weight
        iterations.append(iteration)
    return dict(zip(iterations, held.tolist(), strict=True))
