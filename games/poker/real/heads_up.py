"""The rest of a real hand as a game of two, once the others have folded."""

from itertools import product

import numpy as np

from games.poker.engine.betting import BETS, DONKS, RAISES, Hand, Rules, menu_at
from games.poker.real.hand import RealHand


def heads_up(real: RealHand, seats: list[int]) -> tuple[Rules, Hand]:
    """For the two `seats`, in that order.

    Both get the shorter stack, and what the others put in is a dead pot.
    """
    rules, root = real.rules.copy(), real.hands.copy()[0]
    committed = [real.committed[seat] for seat in seats]
    rules["players"], rules["stacks"] = 2, real.effective_stack
    rules["opener"] = seats.index(first_to_act(real))
    if rules["pot_limit"] and real.stacks[seats[0]] != real.stacks[seats[1]]:
        rules["all_in"] = False  # the deeper seat's menu has no bet of the other's whole stack
    rules["dead_pot"] = real.pot - sum(committed)
    _reseat(rules, real, seats)
    root["committed"], root["history"], root["length"] = 0, 0, 0
    root["committed"][:2] = np.minimum(committed, real.effective_stack)
    root["level"] = min(real.level, real.effective_stack)
    root["live"], root["seat"] = 0b11, seats.index(real.seat)
    pending = int(root["pending"])
    root["pending"] = sum((pending >> seat & 1) << place for place, seat in enumerate(seats))
    return rules, root


def from_here(real: RealHand, seats: list[int], board: int) -> Rules:
    """Of a game that begins with this round, on the `board` so far."""
    rules, root = heads_up(real, seats)
    for field in ("board_cards", "least_bet", "offered", "shoves"):
        rules[field] = np.roll(rules[field], -real.round, axis=0)
    if menu_at(root, rules) == DONKS:
        _open_with_donks(rules)
    if rules["all_in_from"]:
        rules["all_in_from"] = max(1, rules["all_in_from"] - real.level)
    rules["rounds"] -= real.round
    rules["board_cards"][0] = rules["board_cards"][rules["rounds"] :] = 0
    rules["first_board"], rules["dead_pot"], rules["limp"] = board, real.pot, True
    rules["paid"] += root["committed"]
    rules["stacks"] -= real.level
    rules["posted"] = rules["ante"] = rules["no_flop_no_drop"] = 0
    return rules


def keep_one_size(rules: Rules, round_: int, raising: bool) -> None:
    """Of each seat's sizes to bet or to raise, the one that is nearest the pot."""
    for offered, menu in product(rules["offered"][round_], [RAISES] if raising else [BETS, DONKS]):
        sizes = np.flatnonzero(offered[menu] >> np.arange(rules["sizes"]) & 1)
        nearest = sorted(sizes, key=lambda size: abs(rules["size"][size] - 1))[:1]
        offered[menu] = sum(1 << size for size in nearest)


def first_to_act(real: RealHand) -> int:
    """In a round after the first."""
    return min(real.live, key=lambda seat: (seat - int(real.rules["opener"])) % len(real.stacks))


def _open_with_donks(rules: Rules) -> None:
    """A game's first round follows no call, so its opener's bets must be what the donks were."""
    if rules["all_in"] and not rules["shoves"][0, rules["opener"], DONKS]:
        rules["shoves"][..., [BETS, RAISES]], rules["all_in"] = True, False
    for menus in (rules["offered"][0, rules["opener"]], rules["shoves"][0, rules["opener"]]):
        menus[BETS] = menus[DONKS]


def _reseat(rules: Rules, real: RealHand, seats: list[int]) -> None:
    """In a tournament, those who folded join the players at other tables."""
    folded = [seat for seat in range(len(real.stacks)) if seat not in seats]
    for seat in folded:
        rules["chips"][seat] -= real.committed[seat] + rules["paid"][seat]
    order = seats + folded
    for field in ("chips", "equity", "paid"):
        rules[field][: len(order)] = rules[field][order]
    for field in ("offered", "shoves"):
        rules[field][:, : len(order)] = rules[field][:, order]
