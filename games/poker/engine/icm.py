"""The Independent Chip Model (Malmuth and Harville): what stacks are worth in a tournament."""

import numpy as np

from games.common.compiling import kernel
from games.game import Doubles
from games.poker.engine.cards import count

_NEXT_TO_NOTHING = 1e-30


@kernel
def icm(stacks: Doubles, payouts: Doubles) -> Doubles:
    """Each player's expected prize. A place goes to one of those left, by their share of chips."""
    players = len(stacks)
    prizes, chances = np.zeros(players), np.zeros(1 << players)
    chances[0] = 1
    for placed in range(len(chances) - 1):  # a bit for each who has one of the best places
        place = count(placed)
        if place >= len(payouts) or not payouts[place]:
            continue
        left = 0.0
        for player in range(players):
            left += 0 if placed >> player & 1 else stacks[player]
        for player in range(players):
            if not placed >> player & 1:
                chance = chances[placed] * (stacks[player] / left)
                prizes[player] += chance * payouts[place]
                chances[placed | 1 << player] += chance
    return prizes


@kernel
def icm_after(before: Doubles, won: Doubles, payouts: Doubles) -> Doubles:
    """Once the first players have `won` chips. Of two who bust, the larger stack places higher."""
    stacks = before.copy()
    for player in range(len(won)):
        stacks[player] += won[player]
    for player in range(len(won)):
        if stacks[player] <= 0:
            stacks[player] = _NEXT_TO_NOTHING
            for other in range(len(won)):
                if before[other] > before[player]:
                    stacks[player] *= _NEXT_TO_NOTHING
    return icm(stacks, payouts)
