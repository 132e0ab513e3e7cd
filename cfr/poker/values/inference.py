"""One value network, run by kernels. Solvers ask it so often that torch would set the pace."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cfr.networks.spec import Weights
from cfr.parallel import Spread
from cfr.poker.values.features import FEATURES, Described, describe, equities, rows_for
from cfr.poker.values.matchup import Side
from cfr.poker.values.networks import Stage, layers_of
from cfr.poker.values.products import get, in_strips, multiply, positive, put
from cfr.poker.values.stakes import RAKED, SCALE
from games.common.compiling import kernel
from games.common.lanes import LANES, aligned, multiply_add, padded, splat, transpose
from games.game import Floats


class Forecast(NamedTuple):
    """For one seat in N pairs of ranges, [N, kinds of hand]."""

    equity: Floats
    beyond: Floats  # what it wins beyond its equity, in pots
    met: Floats  # the share of the other's range that has no card of the hand


class _Begun(NamedTuple):
    """One seat in up to 16 pairs of ranges, after the first layer."""

    hidden: Floats  # [N, blocks of 16 kinds, width, 16]
    pooled: Floats  # [width + FEATURES, 16 pairs]
    equity: Floats  # [N, kinds filled up to whole lanes], as are the others
    met: Floats
    shares: Floats  # of the deals, that each kind has


class ValueNetwork:
    def __init__(self, weights: Weights, stage: Stage) -> None:
        hand, ranges = (layers_of(weights, kind) for kind in ("hand", "ranges"))
        self._hand = tuple(in_strips(layer[stage]) for layer in hand)
        self._ranges = tuple(in_strips(layer[stage]) for layer in ranges)
        self._widths = np.array([layer.shape[1] for layer in hand])
        # Once so large a block has been freed, glibc keeps the megabytes that each answer takes
        # for a moment. Otherwise it hands them back, and a fifth of the time goes to page faults.
        np.empty(30 * 2**20, np.uint8)

    def forecast(
        self,
        sides: Sequence[Side],
        reaches: Sequence[Floats],
        stakes: Floats,
        spread: Spread = map,
        groups: int = 1,
    ) -> list[Forecast]:
        """By seat. Its reaches are [N, kinds], whose hands add up to one, and stakes [N, STAKES].

        The N pairs are worked on in at least so many `groups`, if there are enough.
        """
        count = len(reaches[0])
        groups = max(-(-count // LANES), min(groups, count))
        parts = [slice(count * at // groups, count * (at + 1) // groups) for at in range(groups)]
        jobs = [(part, seat) for part in parts for seat in (0, 1)]

        def begin(job: tuple[slice, int]) -> _Begun:
            part, seat = job
            own, other = reaches[seat][part], reaches[1 - seat][part]
            return _begin(sides[seat], sides[1 - seat], own, other, self._hand[0], self._widths[0])

        def finish(at: int) -> tuple[Floats, Floats]:
            (part, seat), layers = jobs[at], (self._ranges, self._hand, self._widths)
            return _finish(begun[at], begun[at ^ 1].pooled, stakes[seat, part], *layers)

        begun = list(spread(begin, jobs))
        finished = list(spread(finish, range(len(jobs))))
        # What one seat wins the other loses, apart from the rake.
        excess = np.concatenate(
            [(one[1] + two[1]) / 2 for one, two in zip(finished[::2], finished[1::2], strict=True)]
        )
        forecasts = []
        for seat, side in enumerate(sides):
            own, kinds = begun[seat::2], slice(len(side.firsts))
            beyond = np.concatenate([values for values, _ in finished[seat::2]]) - excess[:, None]
            equity, met = (np.concatenate([one[at] for one in own]) for at in (2, 3))
            forecasts.append(Forecast(equity[:, kinds], beyond[:, kinds], met[:, kinds]))
        return forecasts


def equities_of(own: Side, other: Side, reach: Floats) -> Floats:
    """[2, N, kinds] the equity and the share met, against N ranges. It takes no network."""
    parts = (reach[at : at + LANES].copy() for at in range(0, len(reach), LANES))
    rows = np.concatenate([equities(own, other, _in_lanes(part)) for part in parts], axis=1)
    by_part = rows.reshape(2, -(-len(reach) // LANES), -1, LANES)[:, :, : len(own.firsts)]
    return by_part.transpose(0, 1, 3, 2).reshape(2, -1, len(own.firsts))[:, : len(reach)]


@kernel
def described(own: Side, other: Side, own_reach: Floats, reach: Floats) -> Described:
    """For up to 16 pairs of ranges, each [N, kinds]."""
    return describe(own, other, _in_lanes(own_reach), _in_lanes(reach))


@kernel
def _in_lanes(rows: Floats) -> Floats:
    """With a last row of zeros. Spare lanes repeat the first pair, so all are numbers."""
    count, width = rows.shape
    lanes = aligned((width + 1) * LANES)
    lanes[width * LANES :] = 0
    for column in range(width):
        for lane in range(LANES):
            lanes[column * LANES + lane] = rows[lane if lane < count else 0, column]
    return lanes


@kernel
def _begin(
    own: Side, other: Side, own_reach: Floats, reach: Floats, layer: Floats, width: int
) -> _Begun:
    count, kinds = own_reach.shape
    features, by_kind, met_by_kind = described(own, other, own_reach, reach)
    blocks, room = padded(kinds) // LANES, len(rows_for(width))
    equity = np.zeros((count, blocks * LANES), np.float32)
    met, shares = np.zeros_like(equity), np.zeros_like(equity)
    for pair in range(count):
        for kind in range(kinds):
            equity[pair, kind] = by_kind[kind * LANES + pair]
            met[pair, kind] = met_by_kind[kind * LANES + pair]
            shares[pair, kind] = own_reach[pair, kind] * own.sizes[kind] * (met[pair, kind] + 1e-9)
        shares[pair] /= shares[pair].sum()

    hidden = aligned(count * blocks * room).reshape(count, blocks, room)
    inputs, rows = aligned(LANES * FEATURES * LANES), np.arange(LANES) * FEATURES * LANES
    sums = aligned(count * (width + FEATURES) * LANES).reshape(count, -1)
    sums[:] = 0
    for block in range(blocks):
        for at in range(0, FEATURES * LANES, LANES):  # from lanes of pairs to lanes of hands
            transpose(features, rows, block * LANES * FEATURES * LANES + at, inputs, rows, at)
        for pair in range(count):
            own_inputs, outputs, total = inputs[rows[pair] :], hidden[pair, block], sums[pair]
            share = get(shares[pair], block)
            multiply(layer, own_inputs, outputs)
            for unit in range(width):
                put(outputs, unit, positive(get(outputs, unit)))
                put(total, unit, multiply_add(get(outputs, unit), share, get(total, unit)))
            for at in range(FEATURES):
                so_far = get(total, width + at)
                put(total, width + at, multiply_add(get(own_inputs, at), share, so_far))
    pooled = np.zeros((width + FEATURES, LANES), np.float32)
    for pair in range(count):
        for unit in range(width + FEATURES):
            for lane in range(LANES):
                pooled[unit, pair] += sums[pair, unit * LANES + lane]
    return _Begun(hidden, pooled, equity, met, shares)


@kernel
def _settings(own: Floats, other: Floats, stakes: Floats, layers: tuple[Floats, ...]) -> Floats:
    """A row of lanes for each output of the `ranges` layers."""
    rows = np.zeros((layers[0].shape[1], LANES), np.float32)
    for lane in range(len(stakes)):
        for unit in range(len(own)):
            rows[unit, lane], rows[len(own) + unit, lane] = own[unit, lane], other[unit, lane]
        for unit in range(stakes.shape[1]):
            rows[2 * len(own) + unit, lane] = stakes[lane, unit]
    for at in range(len(layers)):
        layer = layers[at]
        for unit in range(len(rows) if at else 0):
            put(rows, unit, positive(get(rows, unit)))
        put(rows, layer.shape[1] - 1, splat(1))
        inputs, rows = rows, np.zeros((layer.shape[0] * layer.shape[2] + 1, LANES), np.float32)
        multiply(layer, inputs, rows)
    return rows


@kernel
def _finish(
    begun: _Begun,
    other: Floats,
    stakes: Floats,
    ranges: tuple[Floats, ...],
    hand: tuple[Floats, ...],
    widths: Floats,
) -> tuple[Floats, Floats]:
    """[N, kinds] the outputs, and [N] their mean with the rake that the seat expects to pay."""
    settings = _settings(begun.pooled, other, stakes, ranges)
    values, means = np.empty_like(begun.shares), np.zeros(len(stakes), np.float32)
    inputs, outputs = rows_for(widths.max()), rows_for(widths.max())
    for pair in range(len(stakes)):
        own, at = settings[:, pair].copy(), 0
        for block in range(begun.hidden.shape[1]):
            hidden, at = begun.hidden[pair, block], 0
            for unit in range(widths[0]):
                put(inputs, unit, get(hidden, unit) * splat(1 + own[unit]))
            for layer in range(1, len(hand)):
                multiply(hand[layer], inputs, outputs)
                shifts, width = own[at + widths[layer - 1] :], widths[layer]
                factors, at = shifts[width:], at + widths[layer - 1] + width
                one = np.float32(layer + 1 < len(hand))  # the last factors are the output's weights
                for unit in range(width):
                    value = positive(get(outputs, unit) + splat(shifts[unit]))
                    put(inputs, unit, value * splat(one + factors[unit]))
            value = splat(0)
            for unit in range(widths[-1]):
                value += get(inputs, unit)
            put(values[pair], block, value * splat(stakes[pair, SCALE] / widths[-1] ** 0.5))
        means[pair] = stakes[pair, RAKED] * own[at + widths[-1]]
        for kind in range(values.shape[1]):
            means[pair] += values[pair, kind] * begun.shares[pair, kind]
    return values, means
