"""What one solve tells the next about a seat's hands, beside the range that its strategy brings.

An opponent need not keep to that range. It can bring any hand that gave up little on the way, and
a solve that ignored those could be exploited by them. docs/table.md has the method.
"""

from typing import NamedTuple

import numpy as np

from games.game import Doubles, Floats, Mask

_MOST_ADDED = 0.4  # beside a range of 1, if no hand gave up anything
_LITTLE = 0.03  # of the pot


class Carried(NamedTuple):
    first: Floats  # [H] the seat's range where the solving began
    forgone: Doubles  # [H] chips that its moves since then gave up, beside its best ones

    @classmethod
    def at_first(cls, reach: Floats) -> "Carried":
        return cls(reach, np.zeros(len(reach)))

    def widened(self, known: Floats, is_possible: Mask, pot: int) -> Floats:
        first = self.first * is_possible
        tempted = first / (first.sum() or 1) * np.exp(-self.forgone / (_LITTLE * pot))
        return (known + _MOST_ADDED * known.sum() * tempted).astype(np.float32)
