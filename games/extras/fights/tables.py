"""CSV files as people save them, and names as people spell them."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from games.common.errors import UsageError
from games.common.files import decoded

MAX_BYTES = 200_000_000
_TITLE_ROWS = 20
_PLAIN_LETTERS = str.maketrans({"ł": "l", "ø": "o", "đ": "d", "æ": "ae", "ı": "i"})  # noqa: RUF001


class Row(NamedTuple):
    where: str  # the file and the line
    cells: dict[str, str]  # by `column_name`


class CsvTable(NamedTuple):
    columns: list[str]
    rows: list[Row]
    blank: int


def read_table(path: str, required: Sequence[str]) -> CsvTable:
    """The header is the first row that has the required columns, under any usual separator."""
    text = _read_text(path)
    for separator in ",;\t|":
        file = io.StringIO(text, newline="")
        reader = csv.reader(file, delimiter=separator, skipinitialspace=True)
        try:
            for _, header in zip(range(_TITLE_ROWS), reader, strict=False):
                if set(required) <= set(columns := list(map(column_name, header))):
                    return _table(path, columns, list(_numbered(path, reader, columns, required)))
        except csv.Error as error:
            raise UsageError(f"{path}, line {reader.line_num}: {error}") from None
    raise UsageError(f"{path} needs a CSV header with the columns {', '.join(required)}")


def column_name(text: str) -> str:
    return re.sub(r"[\W_]+", "_", text.lower()).strip("_")


def name_key(name: str) -> str:
    """José Aldo, JOSE ALDO and jose-aldo are one."""
    letters = unicodedata.normalize("NFKD", name.casefold().translate(_PLAIN_LETTERS))
    return "".join(letter for letter in letters if letter.isalnum())


def _numbered(
    path: str, reader: Any, columns: list[str], required: Sequence[str]
) -> Iterator[tuple[int, list[str]]]:
    """A stray quote swallows the following rows into one cell, which leaves its own row short."""
    first = reader.line_num + 1
    for cells in reader:
        named = (cell for column, cell in zip(columns, cells, strict=False) if column in required)
        swallowed = len(cells) != len(columns) or any("\n" in cell.strip() for cell in named)
        if reader.line_num > first and (swallowed or cells[-1].endswith("\n")):
            raise UsageError(f"{path}, line {first} has a quote that is not closed")
        yield first, cells
        first = reader.line_num + 1


def _table(path: str, columns: list[str], lines: list[tuple[int, list[str]]]) -> CsvTable:
    for name in filter(None, columns):
        if columns.count(name) > 1:
            raise UsageError(f"{path} has two columns named {name}")
    rows = []
    for number, cells in lines:
        cells = [" ".join(cell.split()) for cell in cells]
        where = f"{path}, line {number}"
        if any(cells[len(columns) :]):
            raise UsageError(f"{where} has more cells than the header: check its quotes")
        if any(cells) and list(map(column_name, cells)) != columns:  # joined files repeat it
            named = dict.fromkeys(columns, "") | dict(zip(columns, cells, strict=False))
            rows.append(Row(where, named))
    return CsvTable(columns, rows, len(lines) - len(rows))


def _read_text(path: str) -> str:
    try:
        if Path(path).stat().st_size > MAX_BYTES:
            raise UsageError(f"a table may have {MAX_BYTES:,} bytes, and {path} has more")
        content = Path(path).read_bytes()
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
    return decoded(content).rstrip("\x1a")
