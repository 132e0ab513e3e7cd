"""A hand from a history, replayed at the table of a player's game and in its chips."""

import math
import re
import sys
from collections.abc import Sequence
from fractions import Fraction
from typing import Annotated, NamedTuple, Self

from pokerkit import HandHistory
from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from games.common.errors import UsageError
from games.poker.engine.betting import FOLDS
from games.poker.engine.cards import mask_of
from games.poker.game import Poker
from games.poker.parameters import MAX_CHIPS, MAX_PLAYERS, MAX_ROUNDS
from games.poker.real.hand import Board, RealHand
from games.poker.spelling import read_cards
from sdcfr.poker.histories.rooms.room import STRADDLE, VENUE
from sdcfr.poker.histories.stakes import in_chips, start

_BETTING = {"NT": "no_limit", "FT": "limit", "PT": "pot_limit"}
ODD_BLINDS = "it has no small blind, or a blind out of turn, which the player does not know"
_DIGITS = 9  # of the largest stack, so that every amount fits in 32 bits
_ROUNDING = 2  # in the last of those, by which an amount such as a third may miss a raise's limits
_ACTION = re.compile(
    r"d db (?P<board>\S+)"
    r"|(d dh )?p(?P<player>\d\d?)( (?P<verb>f|cc|cbr|sm))?( (?P<what>\S+))?"
    r"|"
)
_Amounts = list[Annotated[float, Field(allow_inf_nan=False)]]


class _PhhFields(BaseModel):
    """Those of a PHH that a replay needs, as PokerKit checks none of them in reading."""

    model_config = ConfigDict(from_attributes=True, coerce_numbers_to_str=True)
    antes: _Amounts
    blinds_or_straddles: _Amounts
    starting_stacks: list[Annotated[float, Field(ge=0)]]  # inf if unknown
    actions: list[str]
    players: list[str] | None
    currency: str | None
    currency_symbol: str | None
    venue: str | None

    @model_validator(mode="after")
    def _are_by_player(self) -> Self:
        lists = self.antes, self.blinds_or_straddles, self.players or self.antes
        if any(len(one) != len(self.starting_stacks) for one in lists):
            raise ValueError("its lists must have one entry for each player")
        return self


class Course(NamedTuple):
    """What one record knows of how a hand went."""

    moves: tuple[int, ...]
    board: list[int]
    holes: dict[int, int]

    def agrees_with(self, other: "Course") -> bool:
        """One of them may stop earlier, or show fewer cards."""
        pairs = [
            *zip(self.moves, other.moves, strict=False),
            *zip(self.board, other.board, strict=False),
            *((hole, other.holes.get(seat, hole)) for seat, hole in self.holes.items()),
        ]
        return all(own == theirs for own, theirs in pairs)


class RecordedHand:
    """Seats are the game's. At a shorter table, those who would act first fold at once.

    At a longer one, the first who only folded are left out, and their antes stay in the pot. The
    rules are checked in the history's own amounts, and only then are those rounded to chips.
    """

    def __init__(self, game: Poker, history: HandHistory, hero: str | None = None) -> None:
        self._game, table = game, game.parameters
        if not (betting := _BETTING.get(str(history.variant))):
            variant = str(history.variant)[:20]
            raise UsageError(f"it is not Texas hold'em: its variant is {variant!r}, not NT or FT")
        if betting != table.betting:
            raise UsageError(f"it is {betting} hold'em, and the player's game is {table.betting}")
        fields = _checked(history)
        names = fields.players or [f"p{place + 1}" for place in range(players_in(history))]
        self.left_out = _only_folded(fields, names, hero)[: max(0, len(names) - game.players)]
        kept = [place for place in range(len(names)) if place not in self.left_out]
        small, self.big_blind, *others = fields.blinds_or_straddles
        self._lacks_small_blind = len(names) > 2 and not self.big_blind
        if self._lacks_small_blind:  # the button takes its seat, and so acts last but one
            small, self.big_blind, kept = 0, small, [kept[-1], *kept[:-1]]
        # PHH has a negative blind for a newcomer who pays one out of turn.
        posters = [place for place, blind in enumerate(others, 2) if blind]
        if set(others) - {0, -self.big_blind} or not 0 <= small <= self.big_blind > 0:
            raise UsageError(STRADDLE)
        self.has_usual_blinds = not posters and not self._lacks_small_blind
        if not self.has_usual_blinds and len(names) != game.players:
            raise UsageError(ODD_BLINDS)
        self._seats = _seats_of(len(kept), game.players, len(names))
        self._seat_at = dict(zip(kept, self._seats, strict=True))
        self.places = {seat: place for place, seat in self._seat_at.items()}  # in the history
        self.names = {seat: names[place] for seat, place in self.places.items()}
        self.number = None if history.hand is None else str(history.hand)
        self.currency = fields.currency or fields.currency_symbol or ""
        if table.payouts and len(names) != game.players:
            raise UsageError(f"it has {len(names)} players, and the prizes are for {game.players}")
        self.holes: dict[int, int] = {}  # by seat, of those that are known
        self.dealt: list[int] = []  # seats whose cards were known from the start
        self._cards: list[int] = []
        self._has_lost_the_board = False
        dead = sum(min(fields.antes[at], fields.starting_stacks[at]) for at in self.left_out)
        self._exact = self._start(_for_places(fields, kept, dead), small, posters)
        for number, action in enumerate(fields.actions, 1):
            self._follow(" ".join(action.partition("#")[0].split()), number)
        exact = self._exact
        # A PHH may stop at any point, and a room's history that does so was cut off.
        if fields.venue == VENUE and not exact.is_over and not _has_no_choice(exact):
            raise UsageError("it is damaged: it stops before the hand is over")
        self.real = in_chips(exact, game.rules, table.big_blind / self._units(self.big_blind))
        chips = self.real.rules["chips"][: game.players].copy()
        chips[1] -= round(dead / self.big_blind * table.big_blind)
        self.stacks: list[float] = (chips / table.big_blind).tolist()
        self.course = Course(exact.moves, self._cards, self.holes)
        cards = [*self.holes.values(), *(1 << card for card in self._cards)]
        if sum(cards).bit_count() != sum(map(int.bit_count, cards)):
            raise UsageError("it is damaged: a card appears twice")

    def turns(self, place: int) -> list[tuple[RealHand, int]]:
        """The moves of the player at that place in the history, each with the hand before it."""
        return [turn for turn in self.real.played if turn[0].seat == self._seat_at[place]]

    def has_turn(self, place: int, turn: int) -> bool:
        """Not if it came after the game's last round, or before the fold of one who is left out."""
        is_early = not turn and any(2 <= place < other for other in self.left_out)
        return not is_early and turn < len(self.turns(place))

    def board(self, round_: int) -> Board:
        cards, sizes = iter(self._cards), self._game.parameters.board[:round_]
        if len(self._cards) < sum(sizes):
            raise UsageError(f"it has betting in round {round_ + 1} without that round's board")
        return tuple(mask_of([next(cards) for _ in range(size)]) for size in sizes)

    def _units(self, amount: float) -> int:
        return round(Fraction(amount) * self._scale)

    def _stacks(self, fields: _PhhFields) -> list[float]:
        """By seat. Stacks hardly matter in limit poker, so there the game's stand in."""
        table = self._game.parameters
        stacks = [chips / table.big_blind * self.big_blind for chips in table.stacks]
        most = MAX_CHIPS // table.big_blind
        for seat, stack in zip(self._seats, fields.starting_stacks, strict=True):
            if table.betting != "limit" or stack / self.big_blind <= most:
                stacks[seat] = stack
        if not all(0 < stack / self.big_blind <= most for stack in stacks):
            raise UsageError(f"a stack is unknown, empty, or over {most:,} big blinds")
        return stacks

    def _antes(self, antes: list[float], stacks: list[float]) -> tuple[float, float]:
        """Everyone's and the big blind's. Who has less posts that, and so says nothing of them."""
        # Heads-up, PHH lists the big blind first among the players, and second among these.
        ante = max(antes[:1] + antes[2:])
        is_even = all(
            own in (ante, stack) or (place == 1 and own > ante)
            for place, (own, stack) in enumerate(zip(antes, stacks, strict=True))
        )
        if not is_even or not 0 <= ante <= max(antes) < max(stacks):
            raise UsageError("its antes are neither the same for all, nor the big blind's alone")
        # The engine would take the blind first, and this record took the ante.
        if ante < antes[1] and stacks[1] < antes[1] + self.big_blind:
            raise UsageError("its big blind is too short to post both the ante and the blind")
        return ante, max(antes)

    def _start(self, fields: _PhhFields, small: float, posters: list[int]) -> RealHand:
        rules, table = self._game.rules.copy(), self._game.parameters
        stacks = self._stacks(fields)
        antes = self._antes(fields.antes, [stacks[seat] for seat in sorted(self._seats)])
        digits = math.floor(math.log10(max(*stacks, self.big_blind))) + 1
        self._scale = Fraction(10) ** (_DIGITS - digits)
        ante, big_ante, blind = map(self._units, (*antes, self.big_blind))
        rules["ante"], rules["posted"], rules["paid"][1] = ante, 0, big_ante - ante
        rules["posted"][self._seats] = ante
        rules["posted"][:2] += self._units(small), blind
        rules["posted"][[self._seat_at[place] for place in posters]] += blind
        rules["opener"] |= self._lacks_small_blind
        rules["least_bet"] = (rules["least_bet"] * blind / table.big_blind).round()
        units = [max(1, self._units(stack)) for stack in stacks]
        exact = start(rules, units, calls_full_blind=fields.venue == VENUE)
        while not exact.is_over and exact.seat not in self._seats:
            exact = exact.after(FOLDS)
        return exact

    def _follow(self, action: str, number: int) -> None:
        named = f"action {number}, {action[:40]!r},"
        found = _ACTION.fullmatch(action)
        place = int(found["player"]) - 1 if found and found["player"] else None
        if not found or place not in (None, *self._seat_at, *self.left_out):
            raise UsageError(f"it is damaged: {named} cannot be read")
        self._has_lost_the_board |= "?" in (found["board"] or "")
        if found["board"] and not self._has_lost_the_board:
            self._cards += _cards(found["board"], named)
        if place is None or place in self.left_out:
            return
        seat, verb, what = self._seat_at[place], found["verb"], found["what"]
        if verb in ("f", "cc", "cbr"):
            self._move(seat, verb, what, named)
        elif not verb and what and "?" not in what and len(_cards(what, named)) > 2:
            raise UsageError("it is not Texas hold'em: a player has more than two cards")
        elif what and what != "-" and "?" not in what and len(cards := _cards(what, named)) == 2:
            self.holes.setdefault(seat, mask_of(cards))
            self.dealt += [seat] * (not verb)

    def _move(self, seat: int, verb: str, amount: str | None, named: str) -> None:
        real = self._exact
        if verb != "cbr" and real.is_all_in(seat):  # a room "folds" one who is sitting out
            return
        is_showdown = real.is_over and len(real.live) > 1
        if is_showdown and verb != "cc" and self._game.parameters.rounds < MAX_ROUNDS:
            raise UsageError("it has more rounds than the player's game")
        if real.is_over and (verb == "cc" or (verb == "f" and is_showdown)):
            return  # some rooms let the last one with chips check, or give up
        if real.is_over or seat != real.seat:
            raise UsageError(f"it is damaged: {named} is out of turn")
        total = FOLDS if verb == "f" else real.call
        if verb == "cbr":
            if not re.fullmatch(r"\d[\d,]*\.?\d*([eE]\+?\d)?", amount or ""):
                raise UsageError(f"it is damaged: {named} has no amount")
            written = min(float(str(amount).replace(",", "")), sys.float_info.max)
            total = real.floor + self._units(written)
            least, most = min(real.full_raise, real.effective_stack), real.max_raise
            if real.effective_stack <= real.level:  # nobody is left to call it
                total = real.call
            elif real.may_raise and least - _ROUNDING <= total <= most + _ROUNDING:
                total = most if total >= most - _ROUNDING else max(total, least)
            else:
                raise UsageError(f"{named} is not a legal raise in the player's game")
        self._exact = real.after(total)


def _has_no_choice(real: RealHand) -> bool:
    """It has matched all that the others can put in, so a history may show no move."""
    return real.committed[real.seat] >= real.effective_stack


def _checked(history: HandHistory) -> _PhhFields:
    try:
        return _PhhFields.model_validate(history)
    except ValidationError as failure:
        error = failure.errors()[0]
        where = "".join(f"in {name}, " for name in error["loc"][:1])
        raise UsageError(f"it is damaged: {where}{error['msg'].lower()}") from None


def players_in(history: HandHistory) -> int:
    stacks = history.starting_stacks
    players = len(stacks) if isinstance(stacks, list) else 2  # a replay names the damage
    if not 2 <= players <= MAX_PLAYERS:
        raise UsageError(f"it has {players} players, and a table has 2 to {MAX_PLAYERS}")
    return players


def _only_folded(fields: _PhhFields, names: list[str], hero: str | None) -> list[int]:
    """Their places, but for the blinds' and the hero's."""
    staying, folded = {0, 1}, set()
    for action in fields.actions:
        found = _ACTION.fullmatch(" ".join(action.partition("#")[0].split()))
        if found and found["player"]:
            place, is_dealt = int(found["player"]) - 1, not found["verb"] and "?" not in action
            staying |= (
                {place} if found["verb"] in ("cc", "cbr") or (is_dealt and not hero) else set()
            )
            folded |= {place} if found["verb"] == "f" else set()
    staying |= {at for at, name in enumerate(names) if name.casefold() == (hero or "").casefold()}
    return sorted(folded.intersection(range(len(names))) - staying)


def _for_places(fields: _PhhFields, kept: list[int], dead: float) -> _PhhFields:
    """The big blind pays the `dead` antes of the others, out of as many more chips."""
    antes, stacks = ([one[at] for at in kept] for one in (fields.antes, fields.starting_stacks))
    if dead and stacks[1] < antes[1] + fields.blinds_or_straddles[1]:
        raise UsageError("it has more players than the player's game, and a short big blind")
    antes[1], stacks[1] = antes[1] + dead, stacks[1] + dead
    return fields.model_copy(update={"antes": antes, "starting_stacks": stacks})


def _seats_of(players: int, seats: int, dealt: int) -> list[int]:
    """By a history's order of the players. Heads-up, positions differ from any other table's."""
    if dealt == seats == 2:
        return [1, 0]
    if not 2 < players <= seats:
        raise UsageError(f"it has {dealt} players, and the player's game has {seats}")
    return [0, 1, *range(2 + seats - players, seats)]


def _cards(text: str, named: str) -> Sequence[int]:
    if not (cards := read_cards(text)):
        raise UsageError(f"it is damaged: {named} has cards that cannot be read")
    if len(cards) != len(set(cards)):
        raise UsageError("it is damaged: a card appears twice")
    return cards
