"""The betting of one hand in real chips. A move is the player's total for the hand, or `FOLDS`."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from games.game import Indices
from games.poker.engine.betting import (
    FOLDS,
    Hand,
    Rules,
    first_decision,
    legal_actions,
    may_raise,
    move,
    total_after,
    with_stacks,
)
from games.poker.parameters import MAX_ROUNDS

Board = tuple[int, ...]  # the cards that each round after the first has shown so far
_NO_CAP = 256


class RealHand:
    """It never changes. The menu in its `rules` limits the `offers`, and not the moves."""

    def __init__(
        self,
        rules: Rules,
        hands: Hand,
        earlier: tuple["RealHand", ...] = (),
        moves: tuple[int, ...] = (),
    ) -> None:
        """`hands` is [1], and `earlier` has the hand before each of the `moves`."""
        self.rules, self.hands, self.earlier, self.moves = rules, hands, earlier, moves
        self.hand = hand = hands[0]
        self.seat, self.round = int(hand["seat"]), int(hand["round"])
        self.level = int(hand["level"])
        self.stacks: list[int] = rules["stacks"][: rules["players"]].tolist()
        self.committed: list[int] = hand["committed"][: len(self.stacks)].tolist()
        self.is_over = not hand["pending"]

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, RealHand):
            return NotImplemented
        return self.moves == other.moves and self.rules.tobytes() == other.rules.tobytes()

    def __hash__(self) -> int:
        return hash((self.moves, *self.stacks))

    @classmethod
    def start(cls, rules: Rules, stacks: Sequence[int] | None = None) -> "RealHand":
        """A stack may be too short for its blind, but must exceed the ante."""
        hands = first_decision(rules)
        if stacks is None:
            return cls(rules, hands)
        rules, hand, players = with_stacks(rules, stacks), hands[0], len(stacks)
        stacks = rules["stacks"][:players].tolist()
        hand["committed"] = posted = np.minimum(rules["posted"], rules["stacks"])
        order = [(int(hand["seat"]) + step) % players for step in range(players)]
        acting = [seat for seat in order if posted[seat] < min(stacks[seat], sorted(stacks)[-2])]
        hand["level"], hand["pending"] = posted.max(), sum(1 << seat for seat in acting)
        hand["seat"] = (acting or order)[0]
        return cls(rules, hands)

    def after(self, total: int) -> "RealHand":
        hands = self.hands.copy()
        move(hands[0], self.rules, total)
        return RealHand(self.rules, hands, (*self.earlier, self), (*self.moves, total))

    def after_actions(self, actions: Sequence[int]) -> "RealHand":
        real = self
        for action in actions:
            real = real.after(total_after(real.hand, real.rules, action))
        return real

    def start_of(self, round_: int) -> "RealHand":
        """This hand as it was then."""
        return next(one for one in (*self.earlier, self) if one.round == round_)

    @cached_property
    def offers(self) -> dict[int, int]:
        """The moves of the menu that are legal here, by action."""
        legal = legal_actions(self.hand, self.rules)
        actions = (action for action in range(legal.bit_length()) if legal >> action & 1)
        return {action: total_after(self.hand, self.rules, action) for action in actions}

    @cached_property
    def children(self) -> dict[int, "RealHand"]:
        """After each of the offers."""
        return {action: self.after(total) for action, total in self.offers.items()}

    def action_of(self, total: int) -> int | None:
        """None if the move is not on offer."""
        return next((action for action, to in self.offers.items() if to == total), None)

    @cached_property
    def live(self) -> list[int]:
        mask = int(self.hand["live"])
        return [seat for seat in range(len(self.stacks)) if mask >> seat & 1]

    @property
    def played(self) -> list[tuple["RealHand", int]]:
        """Each move so far, with the hand before it."""
        return list(zip(self.earlier, self.moves, strict=True))

    @property
    def with_offers(self) -> Hand:
        """[1] a copy that knows its legal actions."""
        hands = self.hands.copy()
        hands["legal"] = legal_actions(self.hand, self.rules)
        return hands

    @property
    def opens_round(self) -> bool:
        """Whether cards have come since the last move."""
        return bool(self.earlier) and self.earlier[-1].round < self.round

    @property
    def floor(self) -> int:
        """What each had put in when the round began."""
        return int(self.hand["floor"])

    @property
    def pot(self) -> int:
        return int(self.rules["dead_pot"]) + sum(self.committed)

    @property
    def behind(self) -> list[int]:
        """What each seat has left."""
        return [stack - chips for stack, chips in zip(self.stacks, self.committed, strict=True)]

    @property
    def pot_after_call(self) -> int:
        return self.pot + self.level - self.committed[self.seat]

    @property
    def call(self) -> int:
        """The move that checks or calls."""
        return min(self.level, self.stacks[self.seat])

    @property
    def to_call(self) -> int:
        return self.call - self.committed[self.seat]

    @property
    def effective_stack(self) -> int:
        """The most that the acting seat can lose."""
        others = (self.stacks[seat] for seat in self.live if seat != self.seat)
        return min(self.stacks[self.seat], max(others))

    @property
    def is_limit(self) -> bool:
        return bool(self.rules["sizes"] and not self.rules["size"][0])

    @property
    def may_raise(self) -> bool:
        """Outside limit poker, a cap belongs to the menu."""
        rules = self.rules.copy()
        rules["cap"] = rules["cap"] if self.is_limit else _NO_CAP
        return bool(may_raise(self.hand, rules))

    @property
    def full_raise(self) -> int:
        """The least, unless it is cut short by a stack."""
        least_bet = self.rules["least_bet"][self.round]
        return self.level + int(max(self.hand["largest_raise"], least_bet))

    @property
    def max_raise(self) -> int:
        most = self.stacks[self.seat]
        if self.is_limit:
            return min(most, self.full_raise)
        if self.rules["pot_limit"]:
            return min(most, max(self.full_raise, self.level + self.pot_after_call))
        return most

    @property
    def dealers_raises(self) -> range:
        """The totals that the ACPC dealer takes for a raise, which are more than our rules allow.

        There, a short all-in reopens the betting and need not lift the least raise. A player may
        also raise one who has chips left, but too few to call.
        """
        stack, least = self.stacks[self.seat], self.start_of(self.round).full_raise
        is_capped = self.is_limit and self.hand["bets"] >= self.rules["cap"]
        if is_capped or stack <= self.level or sum(not self.is_all_in(s) for s in self.live) < 2:
            return range(0)
        for before, total in self.played:
            if before.round == self.round and total > before.level:
                least = max(least, 2 * total - before.level)
        return range(self.max_raise if self.is_limit else min(least, stack), self.max_raise + 1)

    def is_all_in(self, seat: int) -> bool:
        return self.committed[seat] == self.stacks[seat]

    def size_of(self, total: int) -> float:
        """A raise in pots."""
        return (total - self.level) / self.pot_after_call

    def raise_by(self, pots: float) -> int:
        """The legal raise that is nearest that size."""
        wanted = self.level + round(min(pots * self.pot_after_call, self.max_raise))
        return min(self.max_raise, max(self.full_raise, wanted))

    def round_total(self, total: int) -> int | None:
        """What a bet or raise goes to, as players count it."""
        return total - self.floor if total > self.level else None

    def kind_of(self, total: int) -> str:
        if total > self.level:
            return "raise" if self.hand["bets"] else "bet"
        return "fold" if total == FOLDS else "call" if self.to_call else "check"


def by_round(board: Board, first: int = 0) -> Indices:
    """[4] as the engine has it, with any board that the game starts on."""
    return np.array([first, *board, *[0] * MAX_ROUNDS][:MAX_ROUNDS])


def without_disputed_raises(real: RealHand) -> RealHand:
    """Where rules differ on whether several short all-ins reopen the betting, no raise is offered.

    They reopen it for us once they add up to a full raise. PokerKit then starts the sum afresh, so
    that one more short all-in closes the betting again.
    """
    acted, short, largest = set[int](), 0, 0
    for before, total in real.played:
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
