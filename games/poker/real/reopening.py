"""Where rules differ on whether several short all-ins reopen the betting, no raise is offered."""

from games.poker.real.hand import RealHand


def without_disputed_raises(real: RealHand) -> RealHand:
    """They reopen it for us once they add up to a full raise.

    PokerKit then starts the sum afresh, so that one more short all-in closes the betting again.
    """
    acted, short, largest = set[int](), 0, 0
    for before, total in zip(real.earlier, real.moves, strict=True):
        if before.round == real.round and (raised := total - before.level) > 0:
            acted = set() if raised >= largest else acted
            largest = max(largest, raised)
            is_all_in = total == real.stacks[before.seat]
            short = short + raised if is_all_in and short + raised < largest else 0
        acted |= {before.seat} if before.round == real.round else set()
    if not (short and real.seat in acted and real.may_raise):
        return real
    rules = real.rules.copy()
    rules["cap"] = real.hand["bets"]
    return RealHand(rules, real.hands, real.earlier, real.moves)
