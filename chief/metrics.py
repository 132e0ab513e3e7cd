"""A run's figures, written both as JSON lines and as TensorBoard events."""

import textwrap
import time
from collections.abc import Mapping

from tensorboard.compat.proto import event_pb2, summary_pb2
from tensorboard.plugins.text.summary_v2 import text_pb
from tensorboard.summary.writer.event_file_writer import EventFileWriter

from chief.run_folder import RunFolder
from games.common.files import flush_to_disk, to_json


class Metrics:
    def __init__(self, folder: RunFolder) -> None:
        self._file = folder.metrics
        self._lines = folder.metrics.open("a", buffering=1, encoding="utf-8")
        self._events = EventFileWriter(str(folder.tensorboard), flush_secs=5)
        config = textwrap.indent(folder.config.read_text(encoding="utf-8"), "    ")
        self._add(text_pb("config", config), step=0)  # indented, Markdown shows it as it is

    def write(self, iteration: int, seconds: float, scalars: Mapping[str, float]) -> None:
        line = {"iteration": iteration, "seconds": round(seconds, 3), **scalars}
        self._lines.write(to_json(line) + "\n")
        self.plot(iteration, scalars)

    def plot(self, step: int, scalars: Mapping[str, float]) -> None:
        """In TensorBoard alone."""
        summary = summary_pb2.Summary()
        for tag, value in scalars.items():
            summary.value.add(tag=tag, simple_value=value)
        self._add(summary, step)

    def flush(self) -> int:
        """Returns the size of the JSON lines, which are then safely on disk."""
        flush_to_disk(self._file)
        return self._file.stat().st_size

    def close(self) -> None:
        self._lines.close()
        self._events.close()

    def _add(self, summary: summary_pb2.Summary, step: int) -> None:
        self._events.add_event(event_pb2.Event(wall_time=time.time(), step=step, summary=summary))
