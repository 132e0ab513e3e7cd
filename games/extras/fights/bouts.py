"""The user's files as bouts, with an account of all that was left out."""

from __future__ import annotations

from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from games.common.errors import UsageError
from games.extras.fights.columns import Cell
from games.extras.fights.parameters import PRE_FIGHT, Fights
from games.extras.fights.tables import CsvTable, Row, column_name, name_key, read_table

if TYPE_CHECKING:
    from games.extras.fights.portraits import Portraits

CORNERS = ("red", "blue")
_SAMPLE = Path(__file__).with_name("synthetic_sample")
_OUTCOME = ("winner", "r_fighter", "b_fighter")


class Bout(NamedTuple):
    names: tuple[str, str]
    winner: int
    held_out: bool
    cells: dict[str, list[Cell]]  # by feature: one for each corner, or one for the bout


class BoutFiles:
    def __init__(self, parameters: Fights, portraits: Portraits | None) -> None:
        self._parameters, self._portraits = parameters, portraits
        self._remarks: dict[str, list[str]] = {}
        fighters = parameters.fighters if parameters.bouts else _SAMPLE / "fighters.csv"
        self._table = read_table(parameters.bouts or str(_SAMPLE / "bouts.csv"), _OUTCOME)
        self._roster = read_table(str(fighters), ["name"]) if fighters else CsvTable([], [], 0)
        if fighters and not self._roster.rows:
            raise UsageError(f"{fighters} lists no fighter")
        self._fighters: dict[str, list[Row]] = {}
        for row in self._roster.rows:
            namesakes = self._fighters.setdefault(name_key(row.cells["name"]), [])
            if not any(row.cells | {"name": ""} == one.cells | {"name": ""} for one in namesakes):
                namesakes.append(row)
        self.features = self._find_features()
        self.bouts = [bout for row in self._table.rows if (bout := self._read(row))]
        if not any(bout.held_out for bout in self.bouts):
            advice = "Add bouts, or raise game.held_out" if self.bouts else "No usable bout is left"
            raise UsageError("\n".join([f"there is no bout to score. {advice}", *self.notes]))

    @property
    def notes(self) -> list[str]:
        held_out = sum(bout.held_out for bout in self.bouts)
        source = self._parameters.bouts or "the synthetic sample"
        notes = [
            f"{len(self.bouts):,} bouts from {source}, of which {held_out:,} are held out."
            f" Features: {', '.join(self.features) or 'none'}."
        ]
        notes += [f"Skipped {self._table.blank:,} blank row(s)."] * bool(self._table.blank)
        for remark, places in self._remarks.items():
            notes.append(f"{remark.format(f'{len(places):,} bout(s)')} (first: {places[0]}).")
        return notes

    def _find_features(self) -> list[str]:
        """The default ones are used as far as the files have them."""
        columns, found = self._table.columns, []
        for name in dict.fromkeys(map(column_name, self._parameters.features)):
            if name in (*_OUTCOME, "fighter", "name"):
                raise UsageError(f"game.features cannot have {name}, which names a bout's outcome")
            is_by_corner = {f"r_{name}", f"b_{name}"} <= set(columns)
            if is_by_corner or name in (*self._roster.columns, *columns):
                found.append(name)
            elif self._parameters.features != PRE_FIGHT:
                raise UsageError(f"game.features has {name}, which is no column of the files")
        return found

    def _read(self, row: Row) -> Bout | None:
        winner, red, blue = (row.cells[column] for column in _OUTCOME)
        keys = [name_key(red), name_key(blue)]
        # By the pair, so that no order of rows matters and a rematch is on the same side.
        lot = sha256(" ".join(sorted(keys)).encode()).digest()[0]
        held_out = lot < 256 * self._parameters.held_out
        if reason := self._reason_to_skip(winner, (red, blue), held_out):
            self._remarks.setdefault(f"Skipped {{}} {reason}", []).append(row.where)
            return None
        if self._roster.columns and not all(key in self._fighters for key in keys):
            self._remarks.setdefault("Kept {} of a fighter not in the table", []).append(row.where)
        cells = {name: self._cells(name, row, keys) for name in self.features}
        if any(cell.missing for own in cells.values() for cell in own):
            self._remarks.setdefault("Kept {} with a missing value", []).append(row.where)
        return Bout((red, blue), CORNERS.index(name_key(winner)), held_out, cells)

    def _reason_to_skip(self, winner: str, names: tuple[str, str], held_out: bool) -> str | None:
        if not all(map(name_key, names)):
            return "without two fighters"
        if name_key(winner) not in CORNERS:
            return "whose winner is neither Red nor Blue, as in a draw"
        if any(len(self._fighters.get(name_key(name), ())) > 1 for name in names):
            return "of a name that two fighters have"
        if self._portraits and held_out:
            if not all(map(self._portraits.has, names)):
                return "held out without both portraits"
            if not all(map(self._portraits.jpeg, names)):
                return "held out with a portrait that is no image"
        return None

    def _cells(self, name: str, row: Row, keys: list[str]) -> list[Cell]:
        """The bout's own columns come first, as they are of its day."""
        if {f"r_{name}", f"b_{name}"} <= row.cells.keys():
            return [Cell(row.cells[f"{corner}_{name}"], row.where) for corner in "rb"]
        if name not in self._roster.columns:
            return [Cell(row.cells[name], row.where)]
        fighters = (self._fighters.get(key, [Row("", {name: ""})])[0] for key in keys)
        return [Cell(fighter.cells[name], fighter.where) for fighter in fighters]
