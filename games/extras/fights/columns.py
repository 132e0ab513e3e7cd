"""A column's cells as features: measures in any usual notation, or categories."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from games.common.errors import UsageError
from games.extras.fights.tables import name_key
from games.game import Doubles, Mask

_MISSING = {"", "-", "--", "—", "?", "na", "n/a", "#n/a", "nan", "null", "none"}
_FEET = re.compile(r"(\d)\s*(?:['’′]|ft\.?)\s*(?:(\d+(?:\.\d+)?)\s*(?:[\"”″]|''|in\.?)?)?")  # noqa: RUF001
_MEASURE = re.compile(
    r"([+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[+-]?\d{1,2})?)\s*(cm|m|kg|lbs?|in|\"|%)?\.?"
)
_IN_METRIC = {"in": 2.54, '"': 2.54, "lb": 0.45359237, "lbs": 0.45359237, "m": 100}
_MOST_CATEGORIES = 12
_WITH_WORDS = re.compile(r"(?P<before>[$€£~≈]?)\s*(?P<number>[+-]?[\d.,]*\d)\s*(?P<after>[^\d]*)")
_UNIT_WORDS = {
    r"cms|centimet(er|re)s?": "cm",
    r"met(er|re)s?": "m",
    r"kgs|kilos?|kilogram(me)?s?": "kg",
    r"pounds?": "lbs",
    r"ins|inch(es)?|[”″]|''": "in",
    r"feet|foot": "ft",
    r"percent|pct": "%",
    r"years?( old)?|yrs?": "",
}


class Cell(NamedTuple):
    text: str
    where: str

    @property
    def missing(self) -> bool:
        return self.text.lower() in _MISSING


def encode(
    name: str, corners: Sequence[Sequence[Cell]], training: Mask, unit_words: bool
) -> Doubles:
    """[bouts, F] from each corner's cells, or from one list for the bout as a whole."""
    cells = [cell for corner in corners for cell in corner]
    cells = _with_short_units(name, cells) if unit_words else cells
    known = [cell for cell in cells if not cell.missing]
    if 2 * sum(_measure(cell.text) is not None for cell in known) < len(known):
        texts = np.array([name_key(cell.text) * (not cell.missing) for cell in cells])
        counts = Counter(filter(None, texts))
        usual = sorted(text for text, _ in counts.most_common(_MOST_CATEGORIES))
        return np.hstack(list(texts.reshape(len(corners), -1, 1) == np.array(usual)), dtype=float)
    values = _numbers(name, cells).reshape(len(corners), -1)
    # What decides a fight is mostly the difference. With one side unknown, so is that.
    columns = [values[0]] if len(values) == 1 else [values[0] - values[1], values.mean(axis=0)]
    return np.column_stack([*(_standard(one, training) for one in columns), *np.isnan(values)])


def _with_short_units(name: str, cells: list[Cell]) -> list[Cell]:
    """A unit that is unknown does no harm if all cells have it. Other numbers are refused."""
    texts = {cell.text: cell.text.lower() for cell in cells if not cell.missing}
    for words, short in _UNIT_WORDS.items():
        unit = re.compile(rf"(?<=\d)\s*({words})(?![a-z])\.?")
        texts = {given: unit.sub(f" {short}", text).strip() for given, text in texts.items()}
    found = [_WITH_WORDS.fullmatch(text) for text in texts.values()]
    units = {one and (one["before"], one["after"].rstrip("s.")) for one in found}
    unread = [given for given, text in texts.items() if _measure(text) is None]
    if unread and len(units) == 1 and None not in units:
        texts = {given: one["number"] for given, one in zip(texts, found, strict=True) if one}
    elif 2 * len(unread) > len(texts):
        numbers = [text for text in unread if re.match(r"\W*\d", text)]
        if len(numbers) <= max(_MOST_CATEGORIES, len(texts) / 2):
            return cells
        where = next(cell.where for cell in cells if cell.text == numbers[0])
        raise UsageError(
            f"{where}: the {name} {numbers[0]!r} is neither a number nor one of a few categories."
            f" Write it like 180.5 or 180 cm, or leave {name} out of game.features"
        )
    return [cell._replace(text=texts.get(cell.text, cell.text)) for cell in cells]


def _standard(values: Doubles, training: Mask) -> Doubles:
    known = values[training & ~np.isnan(values)]
    if not len(known):
        return np.zeros(len(values))
    return np.nan_to_num((values - known.mean()) / (known.std() or 1)).clip(-5, 5)


def _numbers(name: str, cells: Sequence[Cell]) -> Doubles:
    measures = {cell: _measure(cell.text) for cell in cells if not cell.missing}
    units = {measure[1] for measure in measures.values() if measure}
    mixed = len({_IN_METRIC.get(unit, 1) for unit in units - {""}}) > 1
    values = {}
    for cell, measure in measures.items():
        if measure is None or re.fullmatch(r"[1-9]\d{0,2},\d{3}\D*", cell.text):
            raise UsageError(
                f"{cell.where}: write the {name} {cell.text!r} as a number, like 180.5"
            )
        if not measure[1] and units & _IN_METRIC.keys():
            raise UsageError(f"{cell.where}: the {name} {cell.text} needs a unit, as others differ")
        values[cell] = measure[0] * (_IN_METRIC.get(measure[1], 1) if mixed else 1)
    return np.array([values.get(cell, np.nan) for cell in cells])


def _measure(text: str) -> tuple[float, str] | None:
    if found := _FEET.fullmatch(text.lower()):
        return 12 * int(found[1]) + float(found[2] or 0), "in"
    if found := _MEASURE.fullmatch(text.lower()):
        return float(found[1].replace(",", ".")), found[2] or ""
    return None
