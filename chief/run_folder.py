"""The layout of a run on disk. docs/architecture.md describes the format."""

import json
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal

from cfr.network_file import StoredNetworks, encode_networks, read_networks
from cfr.strategy_buffer import IterationStrategy
from games.errors import UsageError

FORMAT = 1
Kind = Literal["advantage", "average"]


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path.absolute()  # actors have another working directory
        self.marker = self.path / "run.json"
        self.config = self.path / "config.yaml"
        self.metrics = self.path / "metrics.jsonl"
        self.tensorboard = self.path / "tensorboard"

    @staticmethod
    def require_free(path: Path) -> None:
        with suppress(OSError):  # `create` explains those
            if path.exists() and (not path.is_dir() or any(path.iterdir())):
                raise RunExistsError(path)

    @classmethod
    def create(cls, path: Path, config_text: str) -> "RunFolder":
        folder = cls(path)
        cls.require_free(path)
        try:
            path.mkdir(parents=True, exist_ok=True)
            (path / "advantage").mkdir()  # of two commands that race for a folder, one fails here
            (path / "average").mkdir()
            _write_atomically(folder.config, config_text.encode())
            _write_atomically(folder.marker, json.dumps({"format": FORMAT}).encode() + b"\n")
        except FileExistsError:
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

    def stored(self, kind: Kind) -> list[int]:
        names = (file.stem for file in (self.path / kind).glob("*.safetensors"))
        return sorted(int(name) for name in names if name.isdecimal())

    def write(self, kind: Kind, networks: StoredNetworks) -> bytes:
        content = encode_networks(networks)
        _write_atomically(self._file(kind, networks.iteration), content)
        return content

    def read(self, kind: Kind, iteration: int) -> StoredNetworks:
        stored = read_networks(file := self._file(kind, iteration))
        if stored.iteration != iteration:
            raise UsageError(f"{file} is damaged: it holds iteration {stored.iteration}")
        return stored

    def strategies(self, iteration: int) -> Sequence[IterationStrategy]:
        """By seat."""
        stored = self.read("advantage", iteration)
        return [IterationStrategy(iteration, stored.weight, network) for network in stored.networks]

    def clear(self) -> None:
        """Take back what `create` and a failed start wrote, so that the path can be used again."""
        for file in (self.marker, self.config, self.metrics):
            file.unlink(missing_ok=True)
        for folder in (self.path / "advantage", self.path / "average", self.tensorboard):
            shutil.rmtree(folder, ignore_errors=True)

    def _file(self, kind: Kind, iteration: int) -> Path:
        return self.path / kind / f"{iteration:06d}.safetensors"


class RunExistsError(UsageError):
    def __init__(self, path: Path) -> None:
        super().__init__(
            f"{path} already exists, and a run is never overwritten. Choose another --out"
        )


def _write_atomically(path: Path, content: bytes) -> None:
    partial = path.with_name(path.name + ".partial")
    partial.write_bytes(content)
    partial.replace(path)
