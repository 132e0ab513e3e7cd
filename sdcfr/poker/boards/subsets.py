"""A few flops with weights, whose mean is near that of all flops."""

from itertools import combinations

import numpy as np

from games.game import Doubles, Indices
from games.poker.engine.cards import canonical_boards, cards_in, deck_of

FLOPS = 1755  # up to suits
_STRAIGHTS = [{(low + step - 1) % 13 for step in range(5)} for low in range(10)]
_REFITS = 300
_SHARED_TRAITS, _BANDWIDTH = 1.0, 4.0


def weighted_flops(count: int) -> dict[int, float]:
    """The highest first. Kernel herding (Chen, Welling and Smola 2010) picks each next flop so that
    the sample is likest to all flops, and the weights are then fitted to the same end.
    """
    flops, deals = canonical_boards(np.array(deck_of(13, 4)), 3)
    chosen, weights = np.arange(FLOPS), deals / deals.sum()
    if count < FLOPS:
        chosen, weights = _herded(_likeness(flops), weights, count)
    pairs = zip(flops[chosen].tolist(), weights.tolist(), strict=True)
    return dict(sorted(pairs, key=lambda pair: _ranks(pair[0]), reverse=True))


def _herded(likeness: Doubles, chances: Doubles, count: int) -> tuple[Indices, Doubles]:
    wanted, covered, chosen = likeness @ chances, likeness.diagonal() / 2, list[int]()
    for taken in range(1, count + 1):
        gains = (wanted - covered / taken).round(9)  # so that no machine's rounding breaks a tie
        gains[chosen] = -np.inf
        chosen.append(int(gains.argmax()))
        covered = covered + likeness[chosen[-1]]
    weights, among = np.full(count, 1 / count), likeness[np.ix_(chosen, chosen)]
    for _ in range(_REFITS):  # least squares, in steps that keep each weight above 0
        weights *= wanted[chosen] / (among @ weights)
    return np.array(chosen), weights / weights.sum()


def _likeness(flops: Indices) -> Doubles:
    """[N, N] The products make each trait's mean right, and the rest covers their combinations."""
    traits = np.array([_traits(flop) for flop in flops.tolist()])
    products = traits @ traits.T
    distances = products.diagonal() + products.diagonal()[:, None] - 2 * products
    return _SHARED_TRAITS * products + np.exp(-distances / _BANDWIDTH)


def _traits(flop: int) -> list[float]:
    ranks, suits = _ranks(flop), len({card >> 4 for card in cards_in(flop)})
    kinds, pairs = set(ranks), combinations(set(ranks), 2)
    return [
        *(rank in kinds for rank in range(13)),
        *(rank / 8 for rank in ranks),
        *(len(kinds) == count for count in (1, 2, 3)),
        *(suits == count for count in (1, 2, 3)),
        sum(len(kinds & straight) == 3 for straight in _STRAIGHTS) / 2,
        sum(set(pair) <= straight for pair in pairs for straight in _STRAIGHTS) / 8,
    ]


def _ranks(flop: int) -> list[int]:
    return sorted((card & 15 for card in cards_in(flop)), reverse=True)
