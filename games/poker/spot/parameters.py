"""What describes a spot. docs/solving.md explains each key."""

import re
from decimal import Decimal
from typing import Annotated, Any, Self

from pydantic import (
    BeforeValidator,
    Field,
    ValidationInfo,
    field_serializer,
    field_validator,
    model_validator,
)

from games.common.errors import UsageError
from games.common.settings import GameParameters, Real, Settings, Whole, listed
from games.poker.notation.range_text import read_board, read_range
from games.poker.parameters import MAX_SIZES, Rake
from games.poker.spelling import ALL_IN, LARGEST_BARE_FRACTION, read_size

SEATS = ("oop", "ip")
ROUNDS = ("flop", "turn", "river")
_MOST_CHIPS = 500_000_000  # in the pot or a stack, so that all of them together fit in 32 bits
_MOST_DECIMALS = 8
_LEAST_BET = 50  # in chips, so that rounding changes no size by more than a hundredth of it


def _as_text(value: Any) -> Any:
    return " ".join(map(str, listed(value)))


def _size_words(value: Any) -> list[str]:
    words = re.split(r"[,; ]+(?![ %x])", " ".join(_as_text(value).lower().split()))
    return [word.strip() for word in words if word.strip()]


def require_clear_sizes(value: Any, raising: bool) -> None:
    """For what a person wrote. In a stored spot, a bare number is always of the pot."""
    for word in _size_words(value):
        if not (size := read_size(word)) or size.unit:
            continue
        word, percent = word[:40], f"{size.number * 100:g}%"
        if LARGEST_BARE_FRACTION < size.number <= 10_000:
            meant = f"{word}% or {size.number / 100:g}"
        elif raising and 2 <= size.number <= LARGEST_BARE_FRACTION:  # no raise is below 2x
            meant = f"{word}x for a multiple of the bet"
        else:
            continue
        raise UsageError(
            f"the size {word} would be {word} times the pot. Write {meant}"
            + f", or {percent} if you do mean that" * (size.number <= 100)
        )


def _sizes(value: Any) -> list[str]:
    """As `0.5` for a fraction of the pot, and `2.5x` for a multiple of the bet."""
    return list(map(_size, _size_words(value)))


def _size(word: str) -> str:
    if re.fullmatch(f"a|{ALL_IN}", word):
        raise ValueError(f"{word!r} is no size. To offer all-in, write all_in: true")
    if not (size := read_size(word)) or size.unit in ("bb", "chips"):
        raise ValueError(f"{word[:40]!r} is not a size, such as 0.5, 75% or, for a raise, 2.5x")
    number, unit = float(f"{size.number:.4g}"), size.unit  # what is stored is what is checked
    if unit == "x":
        if not 1 < number <= 100:
            raise ValueError(f"the size {word} must be above 1x, and at most 100x")
        return f"{number:g}x"
    if not 0.01 <= number <= 100:
        raise ValueError(f"the size {word} must be from 0.01 to 100 times the pot")
    return f"{number:g}"


def _amount(value: Any) -> Any:
    if isinstance(value, str) and re.fullmatch(r"\+?[1-9][0-9]{0,2}\.[0-9]{3}", value):
        raise ValueError(
            f"{value} is ambiguous, as a point may mark thousands. Write {value.replace('.', '')}"
            f" if it does, and otherwise {value}0"
        )
    return value


def _decimals_of(amount: float) -> int:
    return max(0, -int(Decimal(str(amount)).normalize().as_tuple().exponent))


Text = Annotated[str, BeforeValidator(_as_text)]
Sizes = Annotated[tuple[str, ...], BeforeValidator(_sizes)]
Amount = Annotated[Real, BeforeValidator(_amount), Field(gt=0, le=_MOST_CHIPS)]


class ByRound(Settings):
    flop: Sizes = ()
    turn: Sizes = ()
    river: Sizes = ()


class Menus(Settings):
    oop: ByRound = ByRound()
    ip: ByRound = ByRound()

    def offered(self, seat: int, round_name: str) -> tuple[str, ...]:
        return getattr(getattr(self, SEATS[seat]), round_name)


class Spot(GameParameters):
    board: Text
    pot: Amount
    stack: Amount  # what each has behind
    oop: Text
    ip: Text
    bets: Menus = Menus()
    raises: Menus = Menus()
    all_in: bool = False
    rake: Rake = 0.0
    rake_cap: Real | None = Field(default=None, ge=0)
    decimals: Whole | None = Field(default=None, ge=0, le=_MOST_DECIMALS)

    @property
    def places(self) -> int:
        """The decimals to which bets are rounded."""
        if self.decimals is not None:
            return self.decimals
        fractions = [float(size) for size in self.sizes if not size.endswith("x")]
        least = min([0.5, *fractions]) * self.pot  # other bets can be asked about, too
        places = max(_decimals_of(self.pot), _decimals_of(self.stack))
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
    def sizes(self) -> list[str]:
        """Of all menus: the fractions in order, and then the multiples."""
        sizes = {size for menus in (self.bets, self.raises) for size in self._all_of(menus)}
        return sorted(sizes, key=lambda size: (size.endswith("x"), float(size.rstrip("x"))))

    def range_of(self, seat: int) -> dict[int, float]:
        """Without the holdings that the board rules out."""
        weights, board = read_range(getattr(self, SEATS[seat])), self.board_mask
        return {holding: weight for holding, weight in weights.items() if not holding & board}

    def without_bets(self) -> "Spot":
        """And without rake."""
        return Spot(**self.model_dump(include={"board", "pot", "stack", "decimals", *SEATS}))

    def preset(self) -> str:
        raise UsageError("a spot is solved and not trained, and its exact best response is at hand")

    def title(self) -> str:
        return f"the spot on {self.board}"

    def _all_of(self, menus: Menus) -> list[str]:
        offered = (menus.offered(seat, name) for seat in (0, 1) for name in self.rounds)
        return [size for menu in offered for size in menu]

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
        for name, amount in (("pot", self.pot), ("stack", self.stack)):
            if _decimals_of(amount) > most:
                raise ValueError(f"the {name} may have {most} decimals, and {amount} has more")
        if max(self.pot, self.stack) * self.scale > _MOST_CHIPS:
            raise ValueError(
                f"with {self.places} decimals, the pot and the stack may be at most"
                f" {_MOST_CHIPS // self.scale:,}. Round them, or lower the stack"
            )
        return self

    @model_validator(mode="after")
    def _bets_make_sense(self) -> Self:
        for size in self._all_of(self.bets):
            if size.endswith("x"):
                raise ValueError(f"bets has {size}, but only a raise is a multiple of a bet")
        if len(self.sizes) > MAX_SIZES:
            raise ValueError(
                f"bets and raises may have {MAX_SIZES} different sizes, not {len(self.sizes)}"
            )
        if self.rake_cap and "rake" not in self.model_fields_set:
            raise ValueError("rake_cap has no effect without a rake, such as rake: 0.05")
        return self
