"""The value before a deal, as the mean of a network that stands after it."""

from collections.abc import Sequence

import numpy as np

from cfr.parallel import Spread
from cfr.poker.values.inference import ValueNetwork
from cfr.poker.values.kinds import by_symmetry, mean_by_kind
from cfr.poker.values.matchup import NO_SYMMETRY, match_up, match_up_all
from games.game import Doubles, Floats, Indices
from games.poker.public.symmetry import keeping, least_images


def mean_over_deals(
    network: ValueNetwork,
    deck: Indices,
    board: int,
    deals: Indices,
    holdings: Sequence[Indices],
    reaches: Sequence[Doubles | Floats],
    stakes: Floats,
    symmetries: Indices = NO_SYMMETRY,
    spread: Spread = map,
    merges: bool = False,
) -> list[Doubles]:
    """By seat, [N, holdings] beyond the equity, for N pairs of `reaches` in that shape.

    Of the deals that `symmetries` make alike, one stands for all. If it `merges`, the hands
    are those of `match_up_all`.
    """
    symmetries = keeping(symmetries, np.array([board]))
    singles = [np.ascontiguousarray(own, np.float32) for own in reaches]

    def after(job: tuple[int, int]) -> list[Doubles]:
        """Values and their weights, both times the deal's count."""
        dealt, count = job
        live = [np.flatnonzero(own & dealt == 0) for own in holdings]
        sums = [np.zeros((2, *reach.shape)) for reach in reaches]
        if not all(map(len, live)):
            return sums
        held, whole = [holdings[at][live[at]] for at in (0, 1)], board | dealt
        sides = match_up_all(deck, whole) if merges else match_up(deck, whole, held, symmetries)
        left = [
            mean_by_kind(singles[seat], live[seat], side.kind_of, side.sizes) + 1e-20
            for seat, side in enumerate(sides)
        ]
        masses = [(own @ side.sizes)[:, None] for own, side in zip(left, sides, strict=True)]
        ranges = [(left[seat] / masses[seat]).astype(np.float32, order="C") for seat in (0, 1)]
        for seat, (_, beyond, met) in enumerate(network.forecast(sides, ranges, stakes)):
            weights = count * met * masses[1 - seat]
            by_kind = np.array([beyond * weights, weights])
            sums[seat][:, :, live[seat]] = by_kind[:, :, sides[seat].kind_of]
        return sums

    distinct, counts = np.unique(least_images(deals, symmetries), return_counts=True)
    totals = [np.zeros((2, *reach.shape)) for reach in reaches]
    for sums in spread(after, list(zip(distinct.tolist(), counts.tolist(), strict=True))):
        for total, one in zip(totals, sums, strict=True):
            total += one
    return [_by_kind(total, own, symmetries) for total, own in zip(totals, holdings, strict=True)]


def _by_kind(sums: Doubles, holdings: Indices, symmetries: Indices) -> Doubles:
    """A hand on the deals that were left out is a hand of its kind on one that was not."""
    kind_of = by_symmetry(holdings, symmetries).kind_of
    pooled = np.zeros((kind_of.max() + 1, *sums.shape[1::-1]))
    np.add.at(pooled, kind_of, sums.T)
    values, weights = pooled[kind_of].T
    return values / weights.clip(1e-20)
