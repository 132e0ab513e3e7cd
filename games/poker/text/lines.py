"""Playing a spot's moves. A bet that is not on the menu splits the line in two, by chance."""

from collections import defaultdict
from typing import NamedTuple

from games.errors import UsageError
from games.poker.engine.betting import (
    CALL,
    FIRST_RAISE,
    FOLD,
    Hand,
    Rules,
    act,
    first_decision,
    legal_actions,
    pot_after_call,
    raise_to,
)
from games.poker.text.spot_words import Move

_MOST_LINES = 32
_LARGEST_BARE_FRACTION = 10


class Line(NamedTuple):
    hands: Hand  # [1] as our rules have it
    real: Hand  # [1] the chips as they were bet
    chance: float
    readings: tuple[tuple[str, str], ...] = ()  # of each bet that is off the menu


def pseudo_harmonic(size: float, smaller: float, larger: float) -> float:
    """The chance that a bet is read as the smaller one, all in pots (Ganzfried and Sandholm)."""
    return (larger - size) * (1 + smaller) / ((larger - smaller) * (1 + size))


def _translate(size: float, sizes: dict[int, float]) -> dict[int, float]:
    below = [action for action, offered in sizes.items() if offered < size][-1:]
    above = [action for action, offered in sizes.items() if offered > size][:1]
    chance = pseudo_harmonic(size, sizes[below[0]], sizes[above[0]]) if below and above else 1
    return dict(zip(below + above, (chance, 1 - chance), strict=False))


class Dealer:
    """Follows one spot."""

    def __init__(self, rules: Rules, names: list[str], translates: bool) -> None:
        self._rules, self._names, self._translates = rules, names, translates
        self._big_blind = int(rules["posted"][1] - rules["ante"])  # 0 in a solved spot
        self._fractions = rules["size"][: rules["fractions"]].tolist()
        self.lines = [Line(first_decision(rules), first_decision(rules), 1.0)]

    def notes(self) -> list[str]:
        """From the lines that are left, so that they tell what the answer rests on."""
        total, shares = sum(line.chance for line in self.lines), dict[str, dict[str, float]]()
        for line in self.lines:
            for bet, name in line.readings:
                shares.setdefault(bet, defaultdict(float))[name] += line.chance / total
        notes = [
            f"{bet} It is translated as "
            + " and as ".join(f"{name} {share:.0%}" for name, share in sorted(read.items()))
            + " of the time."
            for bet, read in shares.items()
        ]
        dropped = f"The moves that follow rule out {1 - total:.0%} of the mapping's readings."
        return [*notes, dropped] if total < 0.995 else notes

    def play(self, moves: list[Move]) -> None:
        slashes = 0
        for move in moves:
            street = int(self.lines[0].hands[0]["round"])
            if move.kind != "slash":
                slashes = street
                self._advance(move)
            elif (slashes := slashes + 1) > street:
                raise UsageError("a / comes before its round is over")
        self.lines = [line for line in self.lines if line.hands[0]["legal"]]
        if not self.lines:
            raise UsageError("the hand is over")
        turns = [(line.hands[0]["seat"], line.hands[0]["round"]) for line in self.lines]
        self.lines = [
            line for line, turn in zip(self.lines, turns, strict=True) if turn == turns[0]
        ]

    def _advance(self, move: Move) -> None:
        """A line in which the move is impossible is dropped, as when a bet became all-in."""
        children, errors = [], []
        for line in self.lines:
            try:
                amount, choices, bet = self.read(line, move)
            except UsageError as error:
                errors.append(error)
                continue
            children += [self._after(line, amount, bet, *choice) for choice in choices.items()]
        if not children:
            raise errors[0]
        self.lines = sorted(children, key=lambda line: -line.chance)[:_MOST_LINES]

    def read(self, line: Line, move: Move) -> tuple[int, dict[int, float], str]:
        """The real total of a raise, the chance of each of our actions, and why if not exact."""
        hand, real = line.hands[0], line.real[0]
        legal = [action for action in range(len(self._names)) if hand["legal"] >> action & 1]
        listed = f"the legal moves there are {', '.join(self._names[one] for one in legal)}"
        named = f"move {hand['length'] + 1} of the hand is {move.text}"
        refusal = UsageError(f"{named}, but {listed if legal else 'it is over'}")
        if move.kind in ("fold", "call", "check"):
            action = FOLD if move.kind == "fold" else CALL
            if action not in legal or (move.kind == "check" and FOLD in legal):
                raise refusal
            return 0, {action: 1.0}, ""

        raises = {one: raise_to(hand, self._rules, one) for one in legal if one >= FIRST_RAISE}
        if not raises or (move.kind == "raise" and move.size is None and len(raises) > 1):
            raise refusal
        raises = dict(sorted(raises.items(), key=lambda item: item[1]))
        sizes = {one: (to - hand["level"]) / self._called(hand) for one, to in raises.items()}
        if move.kind == "raise" and move.size is None:
            move = move._replace(size=min(sizes.values()), unit="pot")
        amount = self._amount(line, move, named)
        size, stack = (amount - real["level"]) / self._called(real), self._stack(hand)
        if amount <= real["level"]:
            raise UsageError(f"{named}, but the bet before it was all that the player has")
        if amount == stack == max(raises.values()):
            return amount, {list(raises)[-1]: 1.0}, ""
        for action, offered in sizes.items():
            if abs(offered - size) * self._called(real) < 1:
                return amount, {action: 1.0}, ""
        if not self._translates:
            raise refusal
        bet = f"{named.capitalize()}, and {size:.0%} of the pot is not on the menu."
        return amount, _translate(size, sizes), bet

    def _amount(self, line: Line, move: Move, named: str) -> int:
        real, stack = line.real[0], self._stack(line.hands[0])
        size, unit, level = move.size, move.unit, int(real["level"])
        if size is None:
            return stack
        least_raise = max(real["largest_raise"], self._rules["least_bet"][line.hands[0]["round"]])
        least = min(stack, level + int(least_raise))
        if not unit and size > _LARGEST_BARE_FRACTION and size not in self._fractions:
            if size < self._big_blind:
                raise UsageError(f"{named}: write {size:g}bb for blinds, or {size:g}% of the pot")
            unit = "chips"
        if unit in ("", "pot"):
            return min(stack, max(least, level + int(min(size, 1e9) * self._called(real) + 0.5)))
        if unit == "bb" and not self._big_blind:
            raise UsageError(f"{named}, but this spot has no blinds: give chips, or % of the pot")
        floor = int(real["floor"])
        if unit == "x" and f"r{size:g}x" in self._names and level > floor:
            return min(stack, max(least, floor + int(size * (level - floor) + 0.5)))
        each = {"chips": 1, "bb": self._big_blind, "x": level - floor}[unit]
        amount = floor + round(min(size, 1e9) * each)
        most = min(stack, level + self._called(real)) if self._rules["pot_limit"] else stack
        if not least <= amount <= most:
            raise UsageError(f"{named}, but {self._limits(least - floor, most - floor)}")
        return amount

    def _limits(self, least: int, most: int) -> str:
        if not (blind := self._big_blind):
            return f"a bet or raise there goes to between {least:,} and {most:,} chips"
        return (
            f"a raise there goes to between {least / blind:g}bb and {most / blind:g}bb, with"
            f" {blind} chips to a big blind"
        )

    def _after(self, line: Line, amount: int, bet: str, action: int, chance: float) -> Line:
        hands, reals = line.hands.copy(), line.real.copy()
        hand, real = hands[0], reals[0]
        real["seat"] = seat = int(hand["seat"])
        if action >= FIRST_RAISE:
            real["largest_raise"] = max(real["largest_raise"], amount - real["level"])
            real["level"] = amount
        if action != FOLD:
            real["committed"][seat] = min(real["level"], self._stack(hand))
        act(hand, self._rules, action)
        hand["legal"], real["seat"] = legal_actions(hand, self._rules), hand["seat"]
        if hand["round"] > line.hands[0]["round"]:
            real["floor"], real["largest_raise"] = real["level"], 0
        readings = (*line.readings, (bet, self._names[action])) if bet else line.readings
        return Line(hands, reals, line.chance * chance, readings)

    def _called(self, hand: Hand) -> int:
        return pot_after_call(hand, self._rules)

    def _stack(self, hand: Hand) -> int:
        return int(self._rules["stacks"][hand["seat"]])
