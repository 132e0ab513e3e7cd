"""What describes a spot. docs/solving.md explains each key."""

from collections.abc import Mapping
from itertools import product
from typing import Annotated, Any, NamedTuple, Self

from pydantic import (
    BeforeValidator,
    Field,
    PlainSerializer,
    PlainValidator,
    ValidationError,
    ValidationInfo,
    field_serializer,
    field_validator,
    model_validator,
)

from games.common.errors import UsageError
from games.common.settings import GameParameters, Real, Settings, Whole, listed
from games.poker.notation.range_text import read_board, read_range
from games.poker.parameters import MAX_SIZES, Holdem, Payouts, Rake
from games.poker.spelling import BetSize, read_size
from games.poker.spot.sizes import (
    SHOVE,
    UNITS,
    decimals_of,
    in_round,
    parts_of,
    read_sizes,
    require_clear_amount,
)

SEATS = ("oop", "ip")
ROUNDS = ("flop", "turn", "river")
MENUS = ("bets", "raises", "donks")  # in the engine's order
LOCK_EXAMPLE = '{at: bet 33%, fold: "22-66,A2s"}'
_MOST_LOCKS = 200
_MOST_CHIPS = 500_000_000  # in the pot or a stack, so that all of them together fit in 32 bits
_MOST_DECIMALS = 8
_LEAST_BET = 50  # in chips, so that rounding changes no size by more than a hundredth of it


def _as_text(value: Any) -> Any:
    return " ".join(map(str, listed(value)))


def _threshold(value: Any) -> float | None:
    if value is None:
        return None
    size = read_size(str(value))
    if not size or size.unit not in ("", "pot") or "pot" in str(value) or not 0 < size.number <= 1:
        raise ValueError(f"all_in_threshold must be a share of the stack, such as 67%, not {value}")
    return size.number


def _stacks(value: Any, info: ValidationInfo) -> tuple[float, ...]:
    sizes = [read_size(str(require_clear_amount(one))) for one in listed(value)]
    stacks = tuple(one.number for one in sizes if one and not one.unit and 0 < one.number <= 1e12)
    if len(stacks) < len(sizes):
        raise ValueError(f"{info.field_name} must be a list of amounts, such as [900, 2500]")
    return stacks


class WrittenLock(NamedTuple):
    at: str
    moves: tuple[tuple[str, str], ...]  # each with its range


def _locks(value: Any) -> tuple[WrittenLock, ...]:
    if len(entries := listed(value)) > _MOST_LOCKS:
        raise ValueError(f"there may be {_MOST_LOCKS} locks, not {len(entries)}")
    locks = []
    for number, entry in enumerate(entries, 1):
        moves = dict(entry) if isinstance(entry, Mapping) else {}
        at = _as_text(moves.pop("at", None))
        if not moves:
            raise ValueError(f"lock {number} needs moves with their hands, as in {LOCK_EXAMPLE}")
        for move in (move for move, hands in moves.items() if hands is None):
            raise ValueError(
                f"lock {number} has {move} without hands. Put a range with commas in quotes, as in"
                f" {LOCK_EXAMPLE}"
            )
        locks.append(WrittenLock(at, tuple((str(key), _as_text(moves[key])) for key in moves)))
    return tuple(locks)


Text = Annotated[str, BeforeValidator(_as_text)]
Sizes = Annotated[tuple[str, ...], BeforeValidator(read_sizes)]
Amount = Annotated[Real, BeforeValidator(require_clear_amount), Field(gt=0, le=_MOST_CHIPS)]
Stacks = Annotated[tuple[float, ...], BeforeValidator(_stacks)]
Locks = Annotated[
    tuple[WrittenLock, ...],
    PlainValidator(_locks),
    PlainSerializer(lambda locks: [{"at": one.at, **dict(one.moves)} for one in locks]),
]


class ByRound(Settings):
    flop: Sizes = ()
    turn: Sizes = ()
    river: Sizes = ()


class Menus(Settings):
    oop: ByRound = ByRound()
    ip: ByRound = ByRound()

    def offered(self, seat: int, round_name: str) -> tuple[str, ...]:
        return getattr(getattr(self, SEATS[seat]), round_name)


class Donks(Settings):
    """None stands for the bets."""

    turn: Sizes | None = None
    river: Sizes | None = None


class Spot(GameParameters):
    board: Text
    pot: Amount
    stack: Amount  # what each has behind
    oop: Text
    ip: Text
    bets: Menus = Menus()
    raises: Menus = Menus()
    donks: Donks = Donks()
    all_in: bool = False
    all_in_threshold: Annotated[float | None, BeforeValidator(_threshold)] = None
    max_raises: Whole | None = Field(default=None, ge=0, le=100)
    rake: Rake = 0.0
    rake_cap: Real | None = Field(default=None, ge=0)
    decimals: Whole | None = Field(default=None, ge=0, le=_MOST_DECIMALS)
    payouts: Payouts = ()
    stacks: Stacks = ()  # behind, by seat, if one covers the other
    other_stacks: Stacks = ()
    locks: Locks = ()

    @property
    def places(self) -> int:
        """The decimals to which bets are rounded."""
        if self.decimals is not None:
            return self.decimals
        fractions = [size.number for size in self.sizes if not size.unit]
        least = min([0.5, *fractions]) * self.pot  # other bets can be asked about, too
        places = max(decimals_of(amount) for _, amount in self._amounts)
        while places < _MOST_DECIMALS and round(least * 10**places) < _LEAST_BET:
            places += 1
        return places

    @property
    def scale(self) -> int:
        """The engine's chips in one unit of the amounts."""
        return 10**self.places

    @property
    def board_mask(self) -> int:
        return sum(1 << card for card in read_board(self.board))

    @property
    def rounds(self) -> tuple[str, ...]:
        return ROUNDS[self.board_mask.bit_count() - 3 :]

    @property
    def sizes(self) -> list[BetSize]:
        """Of all menus, in the order of the actions. All-in is none of them."""
        menus = (self.menu(*place) for place in product(MENUS, (0, 1), self.rounds))
        sizes = {parts_of(size) for menu in menus for size in menu if size != SHOVE}
        return sorted(
            sizes,
            key=lambda size: (UNITS.index(size.unit), size.number * (-1) ** (size.unit == "e")),
        )

    @property
    def has_donks(self) -> bool:
        return any(getattr(self.donks, name) is not None for name in self.rounds[1:])

    @property
    def prizes(self) -> list[float]:
        """For each entrant's place, what it pays beyond the last one."""
        others = (1.0,) * len(self.other_stacks)
        return Holdem(payouts=self.payouts, other_stacks=others, rake=self.rake).prizes

    def menu(self, menu: str, seat: int, round_name: str) -> list[str]:
        """Only oop has donks, and only after the first round."""
        if menu != "donks":
            sizes = getattr(self, menu).offered(seat, round_name)
        elif seat or round_name == self.rounds[0] or not self.has_donks:
            sizes = ()
        else:
            donks = getattr(self.donks, round_name)
            sizes = self.bets.offered(seat, round_name) if donks is None else donks
            sizes += (SHOVE,) * (self.all_in and donks != ())
        return [in_round(size, len(ROUNDS) - ROUNDS.index(round_name)) for size in sizes]

    def range_of(self, seat: int) -> dict[int, float]:
        """Without the holdings that the board rules out."""
        weights, board = read_range(getattr(self, SEATS[seat])), self.board_mask
        return {holding: weight for holding, weight in weights.items() if not holding & board}

    def without_bets(self) -> "Spot":
        """And without rake, payouts and locks."""
        return Spot(**self.model_dump(include={"board", "pot", "stack", "decimals", *SEATS}))

    def preset(self) -> str:
        raise UsageError("a spot is solved and not trained, and its exact best response is at hand")

    def title(self) -> str:
        return f"the spot on {self.board}"

    @property
    def _amounts(self) -> list[tuple[str, float]]:
        sizes = [("size", size.number) for size in self.sizes if size.unit == "chips"]
        return [("pot", self.pot), ("stack", self.stack), *sizes]

    @field_serializer("decimals")
    def _as_used(self, _: int | None) -> int:
        return self.places

    @field_serializer("pot", "stack")
    def _whole_if_it_is(self, amount: float) -> Any:
        return int(amount) if amount.is_integer() else amount

    @field_validator("board")
    @classmethod
    def _is_a_board(cls, text: str) -> str:
        read_board(text)
        return text

    @field_validator(*SEATS)
    @classmethod
    def _is_a_range(cls, text: str, info: ValidationInfo) -> str:
        try:
            is_empty = not read_range(text)
        except UsageError as error:
            raise ValueError(f"in the range {info.field_name}, {error}") from None
        if is_empty:
            raise ValueError(f"the range {info.field_name} is empty")
        return text

    @model_validator(mode="after")
    def _can_be_dealt(self) -> Self:
        first, second = ranges = [self.range_of(seat) for seat in (0, 1)]
        for name, holdings in zip(SEATS, ranges, strict=True):
            if not holdings:
                raise ValueError(f"the range {name} is empty: each hand has a card of the board")
        if all(own & other for own in first for other in second):
            raise ValueError("no hands can meet: each in oop shares a card with each in ip")
        return self

    @model_validator(mode="after")
    def _can_be_counted(self) -> Self:
        most = min(self.places, _MOST_DECIMALS)
        for name, amount in self._amounts:
            if decimals_of(amount) > most:
                raise ValueError(f"the {name} may have {most} decimals, and {amount} has more")
        if max(self.pot, self.stack) * self.scale > _MOST_CHIPS:
            raise ValueError(
                f"with {self.places} decimals, the pot and the stack may be at most"
                f" {_MOST_CHIPS // self.scale:,}. Round them, or lower the stack"
            )
        return self

    @model_validator(mode="after")
    def _bets_make_sense(self) -> Self:
        for menu, seat, name in product(("bets", "donks"), (0, 1), self.rounds):
            for size in (one for one in self.menu(menu, seat, name) if one.endswith("x")):
                raise ValueError(f"{menu} has {size}, but only a raise is a multiple of a bet")
        if len(self.sizes) > MAX_SIZES:
            raise ValueError(f"a spot may have {MAX_SIZES} different sizes, not {len(self.sizes)}")
        if self.rake_cap and "rake" not in self.model_fields_set:
            raise ValueError("rake_cap has no effect without a rake, such as rake: 0.05")
        return self

    @model_validator(mode="after")
    def _prizes_make_sense(self) -> Self:
        if self.stacks and not self.payouts:
            raise ValueError("stacks is for a spot with payouts. Else only the stack counts")
        if self.stacks and (len(self.stacks) != 2 or min(self.stacks) != self.stack):
            raise ValueError(f"stacks must be [oop, ip], and the smaller the stack, {self.stack:g}")
        try:
            self.prizes  # noqa: B018 - a whole game checks them
        except ValidationError as failure:
            raise ValueError(
                str(failure.errors()[0]["ctx"]["error"]).replace("game.", "")
            ) from None
        return self
