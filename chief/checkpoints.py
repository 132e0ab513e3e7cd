"""Checkpoints on disk. docs/architecture.md describes the format."""

import hashlib
import json
import shutil
import zlib
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from pydantic import TypeAdapter

from arena.ratings import LadderState
from chief.progress import Progress
from games.common.errors import UsageError
from games.common.files import flush_to_disk, write_atomically

_STATE = "state.json"


@dataclass(frozen=True)
class Ledger:
    """How far the Chief has written the run. The hashes are chains, so they can be continued."""

    advantage_hash: str = ""
    average_hash: str = ""
    metrics_bytes: int = 0
    ladder: LadderState | None = None  # as of the last rating in the metrics

    @property
    def digest(self) -> str:
        return _chained(self.advantage_hash, self.average_hash.encode())

    def extended(self, kind: str, content: bytes) -> "Ledger":
        if kind == "average":
            return replace(self, average_hash=_chained(self.average_hash, content))
        return replace(self, advantage_hash=_chained(self.advantage_hash, content))


@dataclass(frozen=True)
class Checkpoint:
    progress: Progress = field(default_factory=Progress)
    ledger: Ledger = field(default_factory=Ledger)
    finished: tuple[int | None, float | None] | None = None  # the iterations and minutes it met
    snapshots: tuple[tuple[int, ...], ...] = ()  # their CRC-32, by Learner and then by player

    @property
    def iteration(self) -> int:
        return self.progress.iterations


class Checkpoints:
    """The newest two, each a folder that appears whole or not at all."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def stored(self) -> list[int]:
        return sorted(int(entry.name) for entry in self.path.glob("*") if entry.name.isdecimal())

    def write(self, checkpoint: Checkpoint, learners: Iterable[Iterable[bytes]]) -> Checkpoint:
        """`learners` gives each one's snapshots by player, and is read one snapshot at a time."""
        for iteration in self.stored()[:-1]:  # first, so that the disk never holds three
            self._folder(iteration).rename(self.path / f"{iteration}.partial")
        self._remove_partial()
        folder = self._folder(checkpoint.iteration)
        partial, sums = folder.with_suffix(".partial"), []
        try:
            partial.mkdir(parents=True)
            for rank, snapshots in enumerate(learners):
                sums.append(list[int]())
                for seat, content in enumerate(snapshots):
                    write_atomically(partial / _snapshot_name(rank, seat), content)
                    sums[-1].append(zlib.crc32(content))
            checkpoint = replace(checkpoint, snapshots=tuple(map(tuple, sums)))
            _write_state(partial, checkpoint)
            partial.rename(folder)
        finally:
            self._remove_partial()
        flush_to_disk(self.path)
        return checkpoint

    def amend(self, checkpoint: Checkpoint) -> None:
        """Rewrite the state of a stored checkpoint, whose snapshots stay as they are."""
        _write_state(self._folder(checkpoint.iteration), checkpoint)

    def newest(self, notice: Callable[[str], None]) -> Checkpoint:
        """The newest that is whole. `notice` hears of each that is passed over."""
        damage = []
        for iteration in reversed(self.stored()):
            try:
                checkpoint = self._read_state(iteration)
                self._verify(checkpoint)
            except UsageError as error:
                damage.append(str(error))
                continue
            for message in damage:
                notice(f"{message}. Falling back on the checkpoint of iteration {iteration:,}.")
            return checkpoint
        cause = "; ".join(damage) or f"there is no checkpoint in {self.path}"
        raise UsageError(f"this run cannot be resumed: {cause}. Its stored policies still load")

    def snapshot(self, iteration: int, rank: int, seat: int) -> bytes:
        """From a checkpoint that `newest` found whole."""
        return _read(self._folder(iteration) / _snapshot_name(rank, seat))

    def set_aside_after(self, iteration: int) -> Path | None:
        """Move later checkpoints, which are damaged, away. Returns the last one's place."""
        place = None
        for later in (number for number in self.stored() if number > iteration):
            place = self.path / f"damaged-{later:06d}"
            while place.exists():
                place = place.with_name(place.name + "+")
            self._folder(later).rename(place)
        return place

    def _verify(self, checkpoint: Checkpoint) -> None:
        for rank, sums in enumerate(checkpoint.snapshots):
            for seat, checksum in enumerate(sums):
                file = self._folder(checkpoint.iteration) / _snapshot_name(rank, seat)
                if zlib.crc32(_read(file)) != checksum:
                    raise UsageError(f"{file} is damaged: its checksum is wrong")

    def _read_state(self, iteration: int) -> Checkpoint:
        file = self._folder(iteration) / _STATE
        content = _read(file)
        try:
            stored = json.loads(content)
            if stored["crc32"] == _checksum(stored["state"]):
                checkpoint = TypeAdapter(Checkpoint).validate_python(stored["state"])
                if checkpoint.iteration == iteration:
                    return checkpoint
        except (ValueError, KeyError, TypeError):
            pass
        raise UsageError(f"{file} is damaged")

    def _remove_partial(self) -> None:
        for folder in self.path.glob("*.partial"):
            shutil.rmtree(folder, ignore_errors=True)

    def _folder(self, iteration: int) -> Path:
        return self.path / f"{iteration:06d}"


def _chained(earlier: str, content: bytes) -> str:
    return hashlib.sha256(earlier.encode() + content).hexdigest()


def _write_state(folder: Path, checkpoint: Checkpoint) -> None:
    state = asdict(checkpoint)
    del state["progress"]["scores"]
    content = json.dumps({"state": state, "crc32": _checksum(state)}, indent=1) + "\n"
    write_atomically(folder / _STATE, content.encode())
    flush_to_disk(folder)


def _checksum(state: object) -> int:
    return zlib.crc32(json.dumps(state, sort_keys=True).encode())


def _snapshot_name(rank: int, seat: int) -> str:
    return f"learner_{rank}_player_{seat}.safetensors"


def _read(file: Path) -> bytes:
    try:
        return file.read_bytes()
    except OSError as error:
        raise UsageError(f"cannot read {file}: {error.strerror}") from None
