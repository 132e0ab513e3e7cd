"""Training spots: two ranges as a network sees them, and what each hand wins beyond its equity."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cfr.poker.values.features import FEATURES
from cfr.poker.values.inference import described
from cfr.poker.values.matchup import Side
from cfr.poker.values.stakes import SCALE, STAKES
from games.common.lanes import LANES
from games.game import Doubles, Floats, Mask

Rows = NDArray[np.float16]  # [N, row_width]
_LEAST_MET = 1e-3  # of the other's range; a hand that blocks more has no value to speak of
SHARE_ROOT = 4  # a share is stored as this root, so that 16 bits hold the tiny ones


class Seen(NamedTuple):
    """One seat in up to 16 pairs of ranges, [N, hands, ...]."""

    features: Floats
    equity: Floats
    met: Floats
    shares: Doubles  # of the deals


def see(sides: Sequence[Side], reaches: Sequence[Doubles]) -> list[Seen]:
    """By seat. Its reaches are [N, hands], and add up to one."""
    both, by_seat = [np.ascontiguousarray(own, np.float32) for own in reaches], []
    for seat, (count, hands) in enumerate(own.shape for own in both):
        found = described(sides[seat], sides[1 - seat], both[seat], both[1 - seat])
        features = found.features.reshape(-1, FEATURES, LANES)[:hands, :, :count]
        equity, met = (one.reshape(-1, LANES)[:hands, :count].T for one in found[1:])
        shares = (reaches[seat] + 1e-12) * met * (met > _LEAST_MET)
        shares /= shares.sum(axis=1, keepdims=True).clip(1e-30)
        by_seat.append(Seen(features.transpose(2, 0, 1), equity, met, shares))
    return by_seat


def row_width(hands: int) -> int:
    return 2 * (hands * (FEATURES + 2) + STAKES)


def as_rows(
    seen: Sequence[Seen],
    values: Sequence[Doubles],
    stakes: Floats,
    hands: int,
    is_kept: Mask | bool = True,
) -> Rows:
    """With room for so many `hands` a seat. Spots with no betting or no deals are left out."""
    rows = np.zeros((stakes.shape[1], row_width(hands)), np.float16)
    features, roots, targets, own_stakes = parts_of(rows)
    for seat, own in enumerate(seen):
        held = slice(own.shares.shape[1])
        features[:, seat, held], own_stakes[:, seat] = own.features, stakes[seat]
        roots[:, seat, held] = own.shares ** (1 / SHARE_ROOT)
        targets[:, seat, held] = np.where(own.shares > 0, values[seat], 0)
        is_kept = is_kept & ((own.shares * own.met).sum(axis=1) > 0.2)
    return rows[is_kept & (stakes[0, :, SCALE] > 0)]


def parts_of(rows: Any) -> tuple[Any, Any, Any, Any]:
    """Views of an array or a tensor, by seat: features, the shares' roots, values and stakes."""
    by_seat = rows.reshape(*rows.shape[:-1], 2, rows.shape[-1] // 2)
    hands = (by_seat.shape[-1] - STAKES) // (FEATURES + 2)
    features, rest = by_seat[..., : hands * FEATURES], by_seat[..., hands * FEATURES :]
    features = features.reshape(*by_seat.shape[:-1], hands, FEATURES)
    return features, rest[..., :hands], rest[..., hands : 2 * hands], rest[..., 2 * hands :]
