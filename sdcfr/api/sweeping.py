"""`sweep`: many runs from one file. Heavy imports wait until needed."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from sdcfr.inputs.sweep_file import Trial, read_sweep
from sdcfr.outputs import warn_if_temporary, write_output
from sdcfr.results import SweepResult, SweepRun, SweepScore

if TYPE_CHECKING:
    from sdcfr.sweeps.folder import SweepFolder


def sweep(
    file: str | os.PathLike[str], *, out: str | os.PathLike[str], quiet: bool = False
) -> SweepResult:
    """Train the runs that the folder lacks. A run that fails has an `error`, and raises nothing."""
    trials = read_sweep(path := Path(file).expanduser())
    from sdcfr.sweeps.folder import SweepFolder
    from sdcfr.sweeps.running import train_all

    def notice(message: str) -> None:
        if not quiet:
            print(message, file=sys.stderr, flush=True)

    folder, errors = SweepFolder(Path(out).expanduser()), {}
    warn_if_temporary(folder.path)
    with folder.opened(trials):
        left = [trial for trial in trials if not folder.is_done(trial)]
        notice(f"The sweep has {len(trials):,} runs, and {len(trials) - len(left):,} are done.")
        try:
            errors = train_all(left, folder, notice) if left else {}
        except BaseException as stop:
            stop.add_note(f"{folder.path} keeps the runs so far. The same command goes on.")
            raise
        finally:
            scores = _write_figures(path.name, trials, folder, errors)
    runs = [
        SweepRun(
            str(folder.run(one)),
            one.labels,
            one.plan.run.seed,
            str(folder.log(one)),
            errors.get(one.name),
        )
        for one in trials
    ]
    return SweepResult(str(folder.table), str(folder.plots), runs, scores)


def _write_figures(
    title: str, trials: Sequence[Trial], folder: SweepFolder, errors: dict[str, str]
) -> list[SweepScore]:
    """The table has all that was measured. The means leave out the runs that failed."""
    import numpy as np

    from cfr.evaluators.estimate import student_ci95
    from chief.run_folder import RunFolder
    from sdcfr.sweeps.figures import as_csv, by_case, read_series
    from sdcfr.sweeps.page import plots_page

    series = [
        one for trial in trials for one in read_series(trial, RunFolder(folder.run(trial)).metrics)
    ]
    write_output(folder.table, as_csv(list(trials[0].labels), series))
    sound = [one for one in series if one.trial.name not in errors]
    write_output(folder.plots, plots_page(title, sound))
    scores = []
    for seeds in by_case(sound):
        (trial, measure, policy, unit, _), last = (
            seeds[0],
            np.array([one.points[-1].value for one in seeds]),
        )
        scores.append(
            SweepScore(
                trial.labels,
                measure,
                policy,
                unit,
                len(last),
                float(last.mean()),
                student_ci95(last),
            )
        )
    return scores
