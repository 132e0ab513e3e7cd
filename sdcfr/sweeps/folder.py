"""A sweep's folder: its runs, their logs, and the settings that each began with."""

import hashlib
import json
import math
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from filelock import Timeout

import configs
from cfr.algorithms.settings import AlgorithmSettings
from cfr.memories.settings import REGRET_RULES
from cfr.samplers.registry import SAMPLERS
from chief.plan_check import require_same_parts
from chief.run_folder import RunFolder
from chief.settings import Plan
from games.common.errors import UsageError
from games.common.files import locked
from games.fingerprint import require_unchanged
from sdcfr.api.runs import is_complete
from sdcfr.inputs import any_game
from sdcfr.inputs.brackets import with_brackets
from sdcfr.inputs.config import flat_settings, stored_plan
from sdcfr.inputs.layers import Layer, as_layer
from sdcfr.inputs.own_parameters import parameters_by_key
from sdcfr.inputs.sweep_file import Trial, read_sweep
from sdcfr.inputs.yaml_source import Setting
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

    def trials_of(self, file: Path) -> list[Trial]:
        """If the presets have changed since it began, a case keeps those that its runs had."""
        runs, presets = self._stored()
        if presets == _presets_digest():
            return read_sweep(file)
        begun = (name for name in runs if RunFolder(self.path / "runs" / name).marker.exists())
        trials = read_sweep(file, {name: _choices_in(runs[name]) for name in begun})
        earlier: dict[tuple[str, ...], Plan] = {}
        for trial in trials:
            run, before = RunFolder(self.run(trial)), runs.get(trial.name, {})
            changed = set(_changed(before, _identity(trial.plan))) if run.marker.exists() else set()
            if changed and all(map(_may_be_a_presets, changed)) and not changed & trial.given:
                earlier[trial.case] = stored_plan(run.config)
        return [
            trial._replace(plan=_with_method_of(earlier[trial.case], trial.plan))
            if trial.case in earlier
            else trial
            for trial in trials
        ]

    def is_done(self, trial: Trial) -> bool:
        with suppress(UsageError):  # the run's own process will say what is wrong
            newest = RunFolder.open(self.run(trial)).checkpoints.newest(lambda _: None)
            return is_complete(newest, trial.plan.run)
        return False

    def _record(self, trials: Sequence[Trial], task: Trial | None) -> None:
        """Refuses to mix runs of one name that have other settings."""
        stored, presets = self._stored()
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
        self._require_same_behaviour([one for one in trials if not task or one.case == task.case])
        content = {"format": _FORMAT, "presets": presets, "runs": stored}
        write_output(self._marker, json.dumps(content).encode())

    def _require_same_behaviour(self, trials: Sequence[Trial]) -> None:
        """Own code may change through a module or data, while its file stays the same."""
        runs = ((trial, RunFolder(self.run(trial))) for trial in trials)
        begun = {trial.case: (trial.plan, run) for trial, run in runs if run.marker.exists()}
        for env, run in {plan.env: run for plan, run in begun.values()}.items():
            if fingerprint := run.fingerprint:
                require_unchanged(env.build(), fingerprint, str(run.path))
        for plan, run in begun.values():
            if plan.algorithm.own_code():
                require_same_parts(plan, run, lambda *_: None)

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

    def _stored(self) -> tuple[dict[str, Any], str | None]:
        """Each run's identity, and a digest of the presets when the sweep began."""
        try:
            content = json.loads(self._marker.read_bytes())
            version, runs = int(content["format"]), dict(content["runs"])
        except FileNotFoundError:
            return {}, _presets_digest()
        except (ValueError, KeyError, TypeError):
            raise UsageError(
                f'{self._marker} is damaged. Write {{"format": 1, "runs": {{}}}} in it to go on'
            ) from None
        if version > _FORMAT:
            raise UsageError(f"{self.path} is from a later sdcfr. Upgrade sdcfr")
        return runs, content.get("presets")


def may_change(key: str) -> bool:
    """From one command to the next, as the figures do not rest on it."""
    return key.partition(".")[0] in _LIMITS + _MACHINERY


def _presets_digest() -> str:
    files = [*sorted(Path(configs.__file__).parent.rglob("*.yaml")), Path(any_game.__file__)]
    return hashlib.sha256(b"".join(map(Path.read_bytes, files))).hexdigest()[:16]


def _choices_in(identity: dict[str, Any]) -> Layer:
    """They decide which keys are read, so today's could have a sweep's file refused."""
    built_in = {"sampler.name": SAMPLERS, "regret.name": REGRET_RULES}
    return as_layer(
        Setting(key, identity[key], "") for key in built_in if identity.get(key) in built_in[key]
    )


def _may_be_a_presets(key: str) -> bool:
    section = key.partition(".")[0]
    is_its = section in AlgorithmSettings.model_fields or section in ("eval", "policy")
    return is_its and not key.endswith(_CODE)


def _with_method_of(earlier: Plan, plan: Plan) -> Plan:
    run = plan.run.model_copy(update={"eval": earlier.run.eval, "policy": earlier.run.policy})
    notice = "It keeps the settings that its runs began with, under an earlier sdcfr's presets."
    kept = replace(plan, run=run, algorithm=earlier.algorithm, notice=notice)
    return kept.with_own_code(plan.own_code())


def _changed(before: dict[str, Any], now: dict[str, Any]) -> list[str]:
    return [key for key in now if before.get(key, now[key]) != now[key]]


def _first_change(before: dict[str, Any], now: dict[str, Any]) -> str | None:
    for key in _changed(before, now):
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
    if (env := plan.env).parameters.is_from_outside:  # whose parameters have keys only when set
        kept["game"] = with_brackets(env.label, env.parameters.model_dump().items())
    return kept
