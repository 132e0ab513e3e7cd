"""Playing a spot's moves in real chips, under the real rules.

A `scale` is the number of those chips in one that the text counts.
"""

import re
from collections.abc import Sequence

from games.common.errors import UsageError
from games.poker.engine.betting import FOLDS, Rules, action_names, geometric_raise
from games.poker.notation.narration import chips_text
from games.poker.notation.spot_words import Move
from games.poker.real.hand import RealHand
from games.poker.real.lines import raises_of
from games.poker.spelling import LARGEST_BARE_FRACTION, amount_text, as_amount

_AS_AN_ACTION = re.compile(r"r[\d.]|raise_")  # such as r0.5, which is never an amount
_SMALL_BET = 0.1  # of the pot


def short_names(rules: Rules) -> list[str]:
    """By action, as a spot has them."""
    short = {"fold": "f", "call": "c", "all_in": "all-in"}
    return [short.get(name, "r" + name.partition("_")[2]) for name in action_names(rules)]


def move_text(real: RealHand, total: int, scale: int = 1) -> str:
    """In words that a spot reads back."""
    kind, chips = real.kind_of(total), real.round_total(total)
    if chips is None:
        return kind
    return f"{kind} to {amount_text(as_amount(chips, scale), thousands='')}"


def move_label(real: RealHand, total: int, scale: int) -> str:
    """As a player says it: check, call 50, bet 100, raise to 300 or all-in 9,700."""
    kind, chips = real.kind_of(total), real.round_total(total)
    if chips is None:
        return f"call {chips_text(real.to_call, scale)}" if kind == "call" else kind
    words = "all-in" if total == real.stacks[real.seat] else "bet" if kind == "bet" else "raise to"
    return f"{words} {chips_text(chips, scale)}"


def moves_text(real: RealHand, scale: int = 1) -> list[str]:
    return [move_text(before, total, scale) for before, total in real.played]


def big_blind_of(rules: Rules) -> int:
    """0 in a solved spot."""
    return int(rules["posted"][1] - rules["ante"])


def play_moves(
    real: RealHand, moves: Sequence[Move], on_menu: bool = False, scale: int = 1
) -> RealHand:
    slashes = 0
    for move in moves:
        if move.kind != "slash":
            slashes, real = real.round, real.after(total_of(real, move, on_menu, scale))
        elif (slashes := slashes + 1) > real.round and not real.is_over:
            raise UsageError("a / comes before its round is over")
    return real


def total_of(real: RealHand, move: Move, on_menu: bool, scale: int = 1) -> int:
    named = f"move {len(real.moves) + 1} of the hand is {move.text}"
    if real.is_over:
        raise UsageError(f"{named}, but it is over")
    total = _total(real, move, named, scale)
    if total is None or (on_menu and real.action_of(total) is None):
        names = short_names(real.rules)
        listed = ", ".join(names[action] for action in real.offers)
        raise UsageError(f"{named}, but the legal moves there are {listed}")
    return total


def _total(real: RealHand, move: Move, named: str, scale: int) -> int | None:
    if move.kind == "slash":
        return None
    if move.kind == "fold":
        return FOLDS if real.to_call else None
    if move.kind == "check":
        return None if real.to_call else real.call
    if move.kind == "call" or (move.kind == "all_in" and real.effective_stack <= real.level):
        return real.call
    if move.unit == "total" and (totals := real.dealers_raises):  # of an ACPC line
        if move.size is None and real.is_limit:
            return totals[0]
        if move.size is not None and totals.start <= move.size < totals.stop:
            return int(move.size)
    if not real.may_raise:
        return None
    if move.kind == "all_in":
        return real.max_raise
    if move.size is None:
        offered = list(raises_of(real).values())
        return offered[0] if len(offered) == 1 else None
    size, unit = min(move.size, 1e9), move.unit
    if not unit and scale > 1 and not _AS_AN_ACTION.match(move.text):
        unit = _unit_meant(real, size, named, scale)
    return _raised_to(real, size, unit, named, scale)


def _unit_meant(real: RealHand, size: float, named: str, scale: int) -> str:
    """In a pot of 5.5, a bare 2 could be an amount or two pots. The menu decides, if it can."""
    fractions, chips = real.rules["size"][: real.rules["fractions"]], round(size * scale)
    total, offers = real.floor + chips, raises_of(real).values()
    in_pots = _raised_to(real, size, "pot", named, scale)
    is_amount, is_fraction = total in offers, size in fractions and in_pots in offers
    if not is_amount and not is_fraction:
        is_fraction = size <= LARGEST_BARE_FRACTION
        is_legal = real.full_raise <= total <= real.max_raise
        is_amount = not is_fraction or (is_legal and chips >= _SMALL_BET * real.pot)
    if is_amount and is_fraction and total != in_pots:
        raise UsageError(
            f"{named}: write {size:g} chips for that amount, or {100 * size:g}% of the pot"
        )
    return "chips" if is_amount else "pot"


def _raised_to(real: RealHand, size: float, unit: str, named: str, scale: int) -> int:
    """A size that is relative is kept within the rules, and one in chips must be within them."""
    rules, most, level, floor = real.rules, real.max_raise, real.level, real.floor
    blind = big_blind_of(rules)
    sizes, fractions = rules["size"][: rules["sizes"]].tolist(), int(rules["fractions"])
    if not unit and size > LARGEST_BARE_FRACTION and size not in sizes[:fractions]:
        if size < blind:
            raise UsageError(f"{named}: write {size:g}bb for blinds, or {size:g}% of the pot")
        unit = "chips"
    if unit in ("", "pot"):
        return min(most, max(real.full_raise, level + int(size * real.pot_after_call + 0.5)))
    if unit == "e":
        steps = float(size or rules["rounds"] - real.round)
        return min(most, max(real.full_raise, geometric_raise(real.hand, rules, steps)))
    if unit == "bb" and not blind:
        raise UsageError(f"{named}, but this spot has no blinds: give chips, or % of the pot")
    if unit == "x" and size in sizes[fractions:] and level > floor:
        return min(most, max(real.full_raise, floor + int(size * (level - floor) + 0.5)))
    each = {"chips": scale, "total": scale, "bb": blind, "x": level - floor}[unit]
    total = floor * (unit != "total") + round(size * each)
    least = min(real.full_raise, real.effective_stack)
    if real.is_limit and unit != "total":  # scripts give limit raises any larger size
        total = min(total, most)
    if not least <= total <= most:
        raise UsageError(f"{named}, but {_limits(least - floor, most - floor, blind, scale)}")
    return total


def _limits(least: int, most: int, blind: int, scale: int) -> str:
    if not blind:
        between = f"{chips_text(least, scale)} and {chips_text(most, scale)}"
        return f"a bet or raise there goes to between {between} chips"
    return (
        f"a raise there goes to between {least / blind:g}bb and {most / blind:g}bb, with"
        f" {blind} chips to a big blind"
    )
