"""What describes a spot. docs/solving.md explains each key."""

import re
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, ValidationInfo, field_validator, model_validator

from games.common.errors import UsageError
from games.common.settings import GameParameters, Real, Settings, Whole, listed
from games.poker.notation.range_text import read_board, read_range
from games.poker.parameters import MAX_CHIPS, MAX_SIZES, Rake
from games.poker.spelling import ALL_IN, LARGEST_BARE_FRACTION, read_size

SEATS = ("oop", "ip")
ROUNDS = ("flop", "turn", "river")


def _as_text(value: Any) -> Any:
    return " ".join(map(str, listed(value)))


def _sizes(value: Any) -> list[str]:
    """As `0.5` for a fraction of the pot, and `2.5x` for a multiple of the bet."""
    words = re.split(r"[,;\s]+(?![\s%x])", _as_text(value).lower())
    return [_size(word.strip()) for word in words if word.strip()]


def _size(word: str) -> str:
    if re.fullmatch(f"a|{ALL_IN}", word):
        raise ValueError(f"{word!r} is no size. To offer all-in, write all_in: true")
    if not (size := read_size(word)) or size.unit in ("bb", "chips"):
        raise ValueError(f"{word[:40]!r} is not a size, such as 0.5, 75% or, for a raise, 2.5x")
    number, unit = size
    if unit == "x":
        if not 1 < number <= 100:
            raise ValueError(f"the size {word} must be above 1x, and at most 100x")
        return f"{number:.4g}x"
    if not unit and LARGEST_BARE_FRACTION < number <= 10_000:
        raise ValueError(
            f"the size {word} would be {word} times the pot. Write {word}% or {number / 100:g}, or"
            f" {number * 100:g}% if you do mean that"
        )
    if not 0.01 <= number <= 100:
        raise ValueError(f"the size {word} must be from 0.01 to 100 times the pot")
    return f"{number:.4g}"


Text = Annotated[str, BeforeValidator(_as_text)]
Sizes = Annotated[tuple[str, ...], BeforeValidator(_sizes)]
Chips = Annotated[Whole, Field(ge=1, le=MAX_CHIPS)]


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
    pot: Chips
    stack: Chips  # what each has behind
    oop: Text
    ip: Text
    bets: Menus = Menus()
    raises: Menus = Menus()
    all_in: bool = False
    rake: Rake = 0.0
    rake_cap: Real | None = Field(default=None, ge=0)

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
        return Spot(**self.model_dump(include={"board", "pot", "stack", *SEATS}))

    def preset(self) -> str:
        raise UsageError("a spot is solved and not trained, and its exact best response is at hand")

    def title(self) -> str:
        return f"the spot on {self.board}"

    def _all_of(self, menus: Menus) -> list[str]:
        offered = (menus.offered(seat, name) for seat in (0, 1) for name in self.rounds)
        return [size for menu in offered for size in menu]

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
