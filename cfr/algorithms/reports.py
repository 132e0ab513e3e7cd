"""What an algorithm tells of its work. Reading these needs no torch."""

from collections.abc import Mapping
from dataclasses import dataclass

from cfr.networks.spec import SavedNetwork


@dataclass(frozen=True)
class FitReport:
    network: SavedNetwork  # its weights from the first Learner alone, so that they travel once
    loss: float


@dataclass(frozen=True)
class UpdateReport:
    """One Learner's part of one player's update."""

    fit: FitReport
    traversals: int = 0
    decisions: int = 0
    traverse_seconds: float = 0.0
    fit_seconds: float = 0.0
    advantage_rows: int = 0
    strategy_rows: int = 0
    resident_bytes: int = 0
    learned: bool = True
    scalars: Mapping[str, float] | None = None  # by tag, in place of those of a player


@dataclass(frozen=True)
class AverageCost:
    """Seconds to fit all players' average networks."""

    fixed: float
    per_step: float
