"""A hand in its own exact amounts, and the same hand in the coarser chips of a player's game."""

from collections import Counter

from games.poker.engine.betting import FOLDS, Rules
from games.poker.real.hand import RealHand


def start(rules: Rules, stacks: list[int], calls_full_blind: bool) -> RealHand:
    """In some rooms, a big blind that is short must still be called in full."""
    real = RealHand.start(rules, stacks)
    if calls_full_blind:
        real.hands["level"] = rules["posted"][1]
    return RealHand(real.rules, real.hands)


def in_chips(exact: RealHand, game: Rules, per_unit: float) -> RealHand:
    """The same players act in the same order, and the same ones are all-in."""
    first, rules = exact.start_of(0), game.copy()
    chips = _rounded(exact, game, per_unit)
    rules["ante"], rules["opener"] = chips[first.floor], exact.rules["opener"]
    rules["posted"] = [chips[amount] for amount in exact.rules["posted"].tolist()]
    rules["paid"] = (exact.rules["paid"] * per_unit).round()
    stacks = [chips[stack] + int(rules["paid"][seat]) for seat, stack in enumerate(exact.stacks)]
    real = start(rules, stacks, first.level == exact.rules["posted"][1])
    for total in exact.moves:
        real = real.after(FOLDS if total == FOLDS else chips[total])
    return real


def _rounded(exact: RealHand, game: Rules, per_unit: float) -> dict[int, int]:
    """Each amount in chips. Equal ones stay equal, unequal ones unequal, and raises legal."""
    raises = {total: before for before, total in exact.played if total > before.level}
    ante, posted = int(exact.rules["ante"]), exact.rules["posted"].tolist()
    dead_pot = round(exact.rules["dead_pot"] * per_unit)
    chips, largest, last = dict[int, int](), Counter[int](), -1
    for amount in sorted({0, ante, *posted, *exact.stacks, *raises}):
        size = round(amount * per_unit)
        if amount > ante and amount in posted:
            size = chips[ante] + round((amount - ante) * per_unit)
        if before := raises.get(amount):
            level = chips[before.level]
            full = level + max(largest[before.round], int(game["least_bet"][before.round]))
            if amount not in exact.stacks:
                size = chips[before.floor] + round((amount - before.floor) * per_unit)
            size = max(size, full) if amount >= before.full_raise else min(size, full - 1)
            if game["pot_limit"] or exact.is_limit:
                others = [chips[one] for one in before.committed]
                others[before.seat] = level
                most = full if exact.is_limit else max(full, level + dead_pot + sum(others))
                is_most = amount == before.max_raise < exact.stacks[before.seat]
                size = most if is_most else min(size, most)
        chips[amount] = last = max(size, last + 1)
        if before:
            largest[before.round] = max(largest[before.round], last - chips[before.level])
    return chips
