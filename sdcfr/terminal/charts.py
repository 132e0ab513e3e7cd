"""What the terminal's range charts and the report's have in common."""

from collections.abc import Sequence

_RANKS = "AKQJT98765432"
_FOLD, _CALL = "#3d6fb4", "#3f9455"
_RAISES = ("#e8863a", "#d9542f", "#b92f2b", "#8c1d34", "#5e1640")
_OTHERS = (_FOLD, _CALL, "#d9542f", "#8055a8", "#9a7b1c", "#22858c", "#a8477c", "#666666")


def grid(hands: Sequence[str]) -> list[list[str]]:
    """Pairs on the diagonal, suited hands above it. Hands of one card make one row."""
    ranks = [rank for rank in _RANKS if any(rank in hand for hand in hands)]
    if all(len(hand) == 1 for hand in hands):
        return [ranks]
    return [
        [
            row + column + "s" * (down < across) if down <= across else f"{column}{row}o"
            for across, column in enumerate(ranks)
        ]
        for down, row in enumerate(ranks)
    ]


def colours(actions: Sequence[str]) -> list[str]:
    """In poker, blue folds, green calls, and a larger raise is a darker red."""
    raises = [name for name in actions if name.startswith(("raise", "all_in"))]
    if not set(actions) <= {"fold", "call", *raises}:
        return [_OTHERS[place % len(_OTHERS)] for place in range(len(actions))]
    step = (len(_RAISES) - 2) / (len(raises) - 1) if len(raises) > 1 else 0
    shades = {name: _RAISES[round(step * at) + (not step)] for at, name in enumerate(raises)}
    return [{"fold": _FOLD, "call": _CALL, **shades}[name] for name in actions]
