"""A sweep's folder: its runs, their logs, and the settings that each began with."""

import json
import math
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import Timeout

from chief.run_folder import RunFolder
from chief.settings import Plan
from games.common.errors import UsageError
from games.common.files import locked
from sdcfr.api.runs import is_complete
from sdcfr.inputs.brackets import with_brackets
from sdcfr.inputs.config import flat_settings, stored_plan
from sdcfr.inputs.own_parameters import parameters_by_key
from sdcfr.inputs.sweep_file import Trial
from sdcfr.outputs import write_output

_FORMAT = 1
_CODE = ".code"
_LIMITS = ("iterations", "minutes")
_MACHINERY = ("address", "backend", "checkpoint", "recovery", "cluster", "device")


class SweepFolder:
    def __init__(self, path: Path) -> None:
        self.path, self._marker = path, path / "sweep.json"
        self.table, self.plots = path / "results.csv", path / "plots.html"
        self.plot_files = path / "plots"

    def run(self, trial: Trial) -> Path:
        return self.path / "runs" / trial.name

    def log(self, trial: Trial) -> Path:
        return self.path / "logs" / f"{trial.name}.txt"

    @contextmanager
    def opened(self, trials: Sequence[Trial], task: Trial | None = None) -> Iterator[None]:
        """For the one sweep that trains in it, or in turn for each `task` of a job array."""
        with ExitStack() as stack:
            try:
                others = (one for one in self.path.glob("*") if not one.name.startswith("lock"))
                if not self._marker.exists() and any(others):
                    raise UsageError(
                        f"{self.path} has other files, and is not a sweep. Choose another --out"
                    )
                self.path.mkdir(parents=True, exist_ok=True)
                stack.enter_context(locked(self.path / "lock", wait=task is not None))
                self._record(trials, task)
                (self.path / "logs").mkdir(exist_ok=True)
            except Timeout:
                raise UsageError(
                    f"another sweep is training in {self.path}: stop it first"
                ) from None
            except OSError as error:
                raise UsageError(f"cannot write to {self.path}: {error.strerror}") from None
            yield

    def is_done(self, trial: Trial) -> bool:
        with suppress(UsageError):  # the run's own process will say what is wrong
            newest = RunFolder.open(self.run(trial)).checkpoints.newest(lambda _: None)
            return is_complete(newest, trial.plan.run)
        return False

    def _record(self, trials: Sequence[Trial], task: Trial | None) -> None:
        """Refuses to mix runs of one name that have other settings."""
        stored = self._stored()
        for trial in trials:
            now = _identity(trial.plan)
            has_begun = RunFolder(self.run(trial)).marker.exists()
            before = stored.get(trial.name, {}) if has_begun else {}
            is_ours = task is None or task is trial  # a task reads no other run's checkpoints
            if change := _first_change(before, now) or (is_ours and self._past_its_limit(trial)):
                raise UsageError(
                    f"{self.run(trial)} was trained {change}. Choose another --out, or delete"
                    " that run"
                )
            stored[trial.name] = now
        write_output(self._marker, json.dumps({"format": _FORMAT, "runs": stored}).encode())

    def _past_its_limit(self, trial: Trial) -> str | None:
        """A run may end a little after its own minutes, so only lowered ones count."""
        minutes, iterations = trial.plan.run.minutes, trial.plan.run.iterations
        with suppress(UsageError):
            run = RunFolder.open(self.run(trial))
            progress = run.checkpoints.newest(lambda _: None).progress
            allowed = stored_plan(run.config).run.minutes or math.inf
            if minutes and minutes < min(allowed, progress.seconds / 60):
                return f"for longer than minutes={minutes:g}"
            if iterations and iterations < progress.iterations:
                return f"for longer than iterations={iterations}"
        return None

    def _stored(self) -> dict[str, Any]:
        try:
            content = json.loads(self._marker.read_bytes())
            version, runs = int(content["format"]), dict(content["runs"])
        except FileNotFoundError:
            return {}
        except (ValueError, KeyError, TypeError):
            raise UsageError(
                f'{self._marker} is damaged. Write {{"format": 1, "runs": {{}}}} in it to go on'
            ) from None
        if version > _FORMAT:
            raise UsageError(f"{self.path} is from a later sdcfr. Upgrade sdcfr")
        return runs


def may_change(key: str) -> bool:
    """From one command to the next, as the figures do not rest on it."""
    return key.partition(".")[0] in _LIMITS + _MACHINERY


def _first_change(before: dict[str, Any], now: dict[str, Any]) -> str | None:
    for key in (key for key in now if before.get(key, now[key]) != now[key]):
        name = key.removesuffix(_CODE).removesuffix(".name")
        if key.endswith(_CODE):
            return f"before the file of its {name} changed"
        return f"with {name}={before[key]}, and the sweep now has {now[key]}"
    return None


def _identity(plan: Plan) -> dict[str, Any]:
    """What a run's figures rest on. A file of code may move."""
    settings = flat_settings(plan)
    beside_its_class = parameters_by_key(plan.own_code())  # so that a new one is noticed
    kept = {
        key: settings[key] for key in settings if not (may_change(key) or key in beside_its_class)
    }
    if plan.run.grow:
        kept["minutes"] = plan.run.minutes
    files = plan.own_code() | ({"game.name": plan.env.file} if plan.env.file else {})
    for key, file in files.items():
        kept |= {key: with_brackets(file.name, file.parameters), key + _CODE: file.digest()}
    return kept
