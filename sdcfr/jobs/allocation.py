"""What a SLURM job asks for."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from games.common.errors import UsageError

_COUNT = "[1-9][0-9]{0,5}", "a whole number from 1"
_NAME = r"[\w.,+@-]+", "a name of letters, digits and . , + @ -"
# sbatch has quoting rules of its own, so what would need them is refused.
_FORMS = {
    "nodes": _COUNT,
    "cpus": _COUNT,
    "gpus": (r"([\w.-]+:)?[1-9][0-9]{0,2}", "a number from 1, or TYPE:NUMBER"),
    "memory": ("[0-9]{1,9} ?([KMGT](i?B)?)?", "a whole size such as 16G"),
    "time": ("([0-9]{1,4}-)?[0-9]{1,6}(:[0-9]{1,2}){0,2}", "minutes, H:MM:SS or D-H:MM:SS"),
    "margin": ("[1-9][0-9]{0,4}", "a whole number of seconds from 1"),
    "partition": _NAME,
    "account": _NAME,
    "sbatch": (r"--[a-z][a-z-]*(=[^\s\"'\\#]+)?", "--option or --option=value, with no space"),
}
_SIGNAL_SLACK = 60  # SLURM may send a signal this much early


@dataclass(frozen=True)
class Allocation:
    """As typed. `cpus`, `gpus` and `memory` are for each node."""

    nodes: str
    cpus: str | None
    gpus: str | None
    memory: str | None
    time: str
    margin: str | None
    partition: str | None
    account: str | None
    sbatch: Sequence[str]

    def __post_init__(self) -> None:
        for name, (pattern, form) in _FORMS.items():
            given = getattr(self, name)
            for value in [given] if isinstance(given, str) else given or []:
                if not re.fullmatch(pattern, value, re.ASCII | re.IGNORECASE):
                    raise UsageError(f"--{name} must be {form}, not {value!r}")

    @property
    def is_array(self) -> bool:
        return any(option.startswith("--array") for option in self.sbatch)

    def directives(self, usual_cpus: int) -> list[str]:
        options = {
            "nodes": self.nodes,
            "ntasks-per-node": "1",
            "cpus-per-task": self.cpus or usual_cpus,
            "gres": self.gpus and f"gpu:{self.gpus}",
            "mem": self.memory and re.sub(" |I?B", "", self.memory.upper()),
            "time": self.time,
            "partition": self.partition,
            "account": self.account,
            "signal": f"B:USR1@{self._margin()}",
            "open-mode": "append",
        }
        given = [f"--{name}={value}" for name, value in options.items() if value]
        return [*given, "--requeue", "--no-kill", *self.sbatch]

    def _margin(self) -> int:
        limit = time_limit_seconds(self.time)
        margin = int(self.margin or min(300, max(30, limit // 4)))
        if margin > 65_535:
            raise UsageError(f"--margin must be at most 65,535 seconds, not {margin:,}")
        if limit <= margin + _SIGNAL_SLACK:
            raise UsageError(
                f"--time {self.time} leaves no time to train: it must be more than a minute above"
                f" the --margin of {margin} seconds. A plain number is minutes, and 1:30 is 90"
                " seconds"
            )
        return margin


def time_limit_seconds(text: str) -> int:
    """As sbatch reads it: M, M:S, H:M:S, D-H, D-H:M or D-H:M:S."""
    days, dash, clock = text.rpartition("-")
    parts = [int(part) for part in clock.split(":")]
    units = (3600, 60, 1) if dash or len(parts) == 3 else (60, 1)
    return 86_400 * int(days or 0) + sum(n * unit for n, unit in zip(parts, units, strict=False))
