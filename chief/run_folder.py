"""The layout of a run on disk. docs/architecture.md describes the format."""

import json
import os
import shutil
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import Timeout
from pydantic import TypeAdapter

from cfr.memories.strategy_buffer import Mixture
from cfr.networks.network_file import StoredNetworks, encode_networks, read_networks
from cfr.policies.policy_file import Kind
from chief.checkpoints import Checkpoint, Checkpoints
from games.common.errors import UsageError
from games.common.files import flush_to_disk, locked, write_atomically

FORMAT = 2
_MARKER = json.dumps({"format": FORMAT}).encode() + b"\n"


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path.absolute()  # actors have another working directory
        self.marker = self.path / "run.json"
        self.config = self.path / "config.yaml"
        self.metrics = self.path / "metrics.jsonl"
        self.tensorboard = self.path / "tensorboard"
        self.checkpoints = Checkpoints(self.path / "checkpoint")
        self.pool = self.path / "pool"
        self._fingerprint = self.path / "game.json"
        self._parts = self.path / "parts.json"
        self._mixture = self.path / "advantage" / "mixture.json"
        self._lock = self.path / "lock"
        self._unfinished = self.path / "being_made"  # so what a kill leaves is known to be ours

    @classmethod
    def require_free(cls, path: Path) -> None:
        folder = cls(path)
        with suppress(OSError):  # `create` explains those
            if not path.exists() or (folder._unfinished.exists() and not folder.marker.exists()):
                return
            if not path.is_dir() or any(one.name.split(".")[0] != "lock" for one in path.iterdir()):
                raise RunExistsError(path)

    @classmethod
    def create(
        cls,
        path: Path,
        config_text: str,
        pool: Mapping[int, bytes] = {},
        fingerprint: Mapping[str, Any] | None = None,
        parts: Mapping[str, Any] | None = None,
    ) -> "RunFolder":
        """`pool` holds the opponents' policy files, by their place in the config."""
        folder = cls(path)
        cls.require_free(path)
        try:
            path.mkdir(parents=True, exist_ok=True)
            with locked(folder._lock, wait=False):
                cls.require_free(path)  # of two commands that race for a folder, one fails by here
                folder._empty()
                (folder.path / "advantage").mkdir()
                (folder.path / "average").mkdir()
                folder.checkpoints.write(Checkpoint(), [])
                for place, content in pool.items():
                    folder.pool.mkdir(exist_ok=True)
                    write_atomically(folder.opponent(place), content)
                for file, found in ((folder._fingerprint, fingerprint), (folder._parts, parts)):
                    if found:
                        write_atomically(file, json.dumps(found, indent=1).encode())
                write_atomically(folder.config, config_text.encode())
                write_atomically(folder.marker, _MARKER)
                folder._unfinished.unlink()
        except (FileExistsError, Timeout):
            if not path.exists():  # a broken link is in the way
                raise UsageError(f"cannot create the run folder {path}: broken link") from None
            raise RunExistsError(path) from None
        except OSError as error:
            raise UsageError(f"cannot create the run folder {path}: {error.strerror}") from None
        return folder

    @classmethod
    def open(cls, path: Path) -> "RunFolder":
        folder = cls(path)
        if not folder.marker.is_file():
            raise UsageError(f"{path} is not a run folder: it has no run.json")
        try:
            version = int(json.loads(folder.marker.read_bytes())["format"])
        except (OSError, ValueError, KeyError, TypeError):
            raise UsageError(f"{folder.marker} is damaged: it should name the format") from None
        if version > FORMAT:
            raise UsageError(
                f"{path} has format {version}, and this sdcfr reads up to {FORMAT}. Upgrade sdcfr"
            )
        return folder

    @contextmanager
    def locked(self) -> Iterator[None]:
        """For the one trainer. The system frees it when the process ends, however it ends."""
        with ExitStack() as stack:
            try:
                stack.enter_context(locked(self._lock, wait=False))
            except Timeout:
                raise UsageError(
                    f"another process is training {self.path}, and holds {self._lock}: stop it"
                    " first"
                ) from None
            except OSError as error:
                raise UsageError(f"cannot write to {self.path}: {error.strerror}") from None
            yield

    @property
    def fingerprint(self) -> dict[str, Any] | None:
        """Of a game from outside. Older runs have none."""
        return _read_fingerprint(self._fingerprint, "game")

    @property
    def parts(self) -> dict[str, Any]:
        """The fingerprints of a user's own regret rule, critic or algorithm."""
        return _read_fingerprint(self._parts, "code") or {}

    def holds(self, file: Path) -> bool:
        """Whether this is a run, and that is one of its own files."""
        own = self.marker, self.config, self.metrics, self._fingerprint, self._parts, self.pool
        folders = self.path / "advantage", self.path / "average", self.checkpoints.path
        return os.path.isfile(self.marker) and any(map(file.is_relative_to, own + folders))

    def opponent(self, place: int) -> Path:
        return self.pool / f"{place}.sdcfr"

    def stored(self, kind: Kind) -> list[int]:
        kept = self._thinned() if kind == "advantage" else {}
        last = max(kept, default=0)
        return [number for number in self._on_disk(kind) if number > last or number in kept]

    def mixture(self, last: int, first: int = 1) -> Iterator[StoredNetworks]:
        """The part of `single` from these iterations."""
        kept = self._thinned()
        for number, weight in kept.items():
            if first <= number <= last:
                yield self.read("advantage", number)._replace(weight=weight)
        for number in range(max(first, max(kept, default=0) + 1), last + 1):
            yield self.read("advantage", number)

    def thin(self, mixture: Mixture, spared: Collection[int]) -> None:
        """Delete the networks up to the mixture's last that are neither in it nor spared."""
        self._set_mixture(mixture)
        last = max(mixture)
        for number in self._on_disk("advantage"):
            if number < last and number not in mixture and number not in spared:
                self._file("advantage", number).unlink()

    def write(self, kind: Kind, networks: StoredNetworks) -> None:
        content = encode_networks(networks)
        write_atomically(self._file(kind, networks.iteration), content, to_disk=False)

    def flush(self, written: Iterable[tuple[Kind, int]]) -> None:
        files = [self._file(*entry) for entry in written]
        flush_to_disk(*files, self.path / "advantage", self.path / "average", self.path)

    def read(self, kind: Kind, iteration: int) -> StoredNetworks:
        stored = read_networks(file := self._file(kind, iteration))
        if stored.iteration != iteration:
            raise UsageError(f"{file} is damaged: it holds iteration {stored.iteration}")
        return stored

    def rewind(self, start: Checkpoint, config_text: str, mixture: Mixture | None) -> Path | None:
        """Take back what came after a checkpoint, which is about to be trained again.

        That may be far if a later checkpoint is damaged. The networks then move to its folder,
        which is returned.
        """
        place = self.checkpoints.set_aside_after(start.iteration)
        self._set_mixture(mixture)
        last: dict[Kind, int] = {"average": start.progress.averaged, "advantage": start.iteration}
        for kind, kept in last.items():
            # Newest first, so that a reader never meets a gap.
            for number in reversed([number for number in self._on_disk(kind) if number > kept]):
                file = self._file(kind, number)
                if place:
                    file.rename(place / f"{kind}_{file.name}")
                else:
                    file.unlink()
        if self.metrics.exists() and self.metrics.stat().st_size > start.ledger.metrics_bytes:
            os.truncate(self.metrics, start.ledger.metrics_bytes)
        # The format first: a resumed run of an older one gets a config and networks of this one.
        for file, content in ((self.marker, _MARKER), (self.config, config_text.encode())):
            if file.read_bytes() != content:
                write_atomically(file, content)
        return place

    def clear(self) -> None:
        """Take back what `create` and a failed start wrote, so that the path can be used again."""
        self._empty()
        self._unfinished.unlink()
        with suppress(OSError):  # Windows keeps an open file
            self._lock.unlink()

    def _empty(self) -> None:
        self._unfinished.touch()
        for file in (self.marker, self.config, self.metrics, self._fingerprint, self._parts):
            file.unlink(missing_ok=True)
        for folder in ("advantage", "average", self.tensorboard, self.checkpoints.path, self.pool):
            shutil.rmtree(self.path / folder, ignore_errors=True)

    def _on_disk(self, kind: Kind) -> list[int]:
        names = (file.stem for file in (self.path / kind).glob("*.safetensors"))
        return sorted(int(name) for name in names if name.isdecimal())

    def _thinned(self) -> Mixture:
        try:
            return TypeAdapter(Mixture).validate_json(self._mixture.read_bytes())
        except FileNotFoundError:
            return {}
        except (OSError, ValueError):
            raise UsageError(f"{self._mixture} is damaged. Train on, to write it again") from None

    def _set_mixture(self, mixture: Mixture | None) -> None:
        if mixture:
            write_atomically(self._mixture, json.dumps(mixture).encode())
        else:
            self._mixture.unlink(missing_ok=True)

    def _file(self, kind: Kind, iteration: int) -> Path:
        return self.path / kind / f"{iteration:06d}.safetensors"


def _read_fingerprint(file: Path, of: str) -> dict[str, Any] | None:
    try:
        return dict(json.loads(file.read_bytes()))
    except FileNotFoundError:
        return None
    except (OSError, ValueError, TypeError):
        raise UsageError(
            f"{file} is damaged. Without it, the run opens with no check that its {of} is unchanged"
        ) from None


class RunExistsError(UsageError):
    def __init__(self, path: Path) -> None:
        super().__init__(
            f"{path} already exists, and a run is never overwritten. Choose another --out"
        )


def read_metrics(metrics: Path) -> Iterator[dict[str, float]]:
    with suppress(FileNotFoundError), metrics.open(encoding="utf-8-sig", errors="replace") as file:
        for text in file:
            with suppress(ValueError, TypeError, AttributeError):  # a line in mid-write
                line = {tag: float(value) for tag, value in json.loads(text).items()}
                if "seconds" in line and "iteration" in line:
                    yield line
