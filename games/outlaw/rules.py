"""What each ability does. The batched game and the Gymnasium environment both read this."""

from typing import NamedTuple

from pydantic import Field

from games.common.settings import GameParameters, Whole

ABILITIES = ("pistol_shot", "sinister_strike", "dispatch")
MAX_STACKS = 2
MAX_POINTS = 7

_PISTOL_SHOT, _SINISTER_STRIKE, _DISPATCH_A_POINT = 8708, 13896, 7842


class Effect(NamedTuple):
    damage: int
    stacks: int
    points: int


class Roll(NamedTuple):
    chance: float  # of the lucky effect
    lucky: Effect
    usual: Effect


class Outlaw(GameParameters):
    horizon: Whole = Field(default=100, ge=1, le=10_000)
    broadsides: bool = False
    skull: bool = False

    def preset(self) -> str:
        return "outlaw"

    def roll(self, stacks: int, points: int, ability: int) -> Roll:
        gain = 2 if self.broadsides else 1

        def builder(damage: int, new_stacks: int, gains: int) -> Effect:
            capped = min(points + gains * gain, MAX_POINTS)
            return Effect(damage, min(stacks + new_stacks, MAX_STACKS), capped)

        if ABILITIES[ability] == "pistol_shot":
            shot = builder(3 * _PISTOL_SHOT, -1, 4) if stacks else builder(_PISTOL_SHOT, 0, 1)
            return Roll(1.0, shot, shot)
        if ABILITIES[ability] == "sinister_strike":
            double, single = builder(2 * _SINISTER_STRIKE, 1, 2), builder(_SINISTER_STRIKE, 0, 1)
            return Roll(0.70 if self.skull else 0.45, double, single)
        refunded, fifths = divmod(points, 5)
        damage = _DISPATCH_A_POINT * points
        return Roll(fifths / 5, *(Effect(damage, stacks, refunded + extra) for extra in (1, 0)))
