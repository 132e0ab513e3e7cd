"""The folder of a solve on many boards: what was asked, and each board's summary so far."""

import json
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from filelock import Timeout
from pydantic import TypeAdapter, ValidationError

from games.common.errors import UsageError
from games.common.files import locked, to_json
from sdcfr.outputs import require_lasting, write_output
from sdcfr.results import BoardSummary

_FORMAT = 1
_SUMMARY = TypeAdapter(BoardSummary)


class BoardsFolder:
    def __init__(self, path: Path) -> None:
        self.path, self._marker, self._solved = path, path / "boards.json", path / "solved"
        self.table, self.page = path / "boards.csv", path / "boards.html"

    @contextmanager
    def opened(self, settings: Mapping[str, Any], overwrite: bool) -> Iterator[None]:
        """Summaries that came from other `settings` are refused, or with `overwrite` deleted."""
        require_lasting(self.path)
        if self.path.is_file():
            raise UsageError(f"{self.path} is a file: with --boards, --out names a folder")
        with ExitStack() as stack:
            try:
                is_used = any(not one.name.startswith(("lock", ".")) for one in self.path.glob("*"))
                if is_used and not self._marker.exists():
                    raise UsageError(f"{self.path} has other files. Choose another --out")
                self.path.mkdir(parents=True, exist_ok=True)
                stack.enter_context(locked(self.path / "lock", wait=False))
                self._begin(json.loads(to_json({"format": _FORMAT, **settings})), overwrite)
            except Timeout:
                raise UsageError(f"another command is solving into {self.path}") from None
            except OSError as error:
                raise UsageError(f"cannot write to {self.path}: {error.strerror}") from None
            try:
                yield
            except BaseException as stop:
                stop.add_note(f"{self.path} keeps the boards so far. The same command goes on.")
                raise

    def read(self, board: str) -> BoardSummary | None:
        """None if it has yet to be solved, or must be again."""
        try:
            return _SUMMARY.validate_json((self._solved / f"{board}.json").read_bytes())
        except (OSError, ValidationError):
            return None

    def add(self, summary: BoardSummary) -> None:
        write_output(self._solved / f"{summary.board}.json", to_json(asdict(summary)).encode())

    def _begin(self, settings: dict[str, Any], overwrite: bool) -> None:
        results = [*self._solved.glob("*.json"), *filter(Path.exists, (self.table, self.page))]
        if overwrite:
            for file in results:
                file.unlink()
        elif results or (self._marker.exists() and not self._solved.exists()):
            self._require_same(settings)
        write_output(self._marker, to_json(settings).encode())
        self._solved.mkdir(exist_ok=True)

    def _require_same(self, settings: dict[str, Any]) -> None:
        remedy = "Choose another --out, or start again with --overwrite"
        try:
            before = dict(json.loads(self._marker.read_bytes()))
        except (ValueError, TypeError):
            before = {}
        if "format" not in before:
            raise UsageError(f"{self._marker} is damaged, or is not from --boards. {remedy}")
        if changed := [key for key in before | settings if before.get(key) != settings.get(key)]:
            raise UsageError(
                f"{self.path} has boards that were solved with another {', '.join(changed)}."
                f" {remedy}"
            )
