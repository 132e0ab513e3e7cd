"""`sweep`: many runs from one file. Heavy imports wait until needed."""

import os
import sys
from pathlib import Path

from sdcfr.outputs import require_lasting
from sdcfr.results import SweepResult, SweepRun
from sdcfr.terminal.result_text import case_name, printable


def sweep(
    file: str | os.PathLike[str],
    *,
    out: str | os.PathLike[str],
    plots: str | None = None,
    quiet: bool = False,
) -> SweepResult:
    """Train the runs that the folder lacks. A run that fails has an `error`, and raises nothing.

    With `plots` as "pdf" or "svg", each plot also gets a file of its own.
    """
    from sdcfr.sweeps.figures import write_figures
    from sdcfr.sweeps.folder import SweepFolder
    from sdcfr.sweeps.plot_files import checked_format
    from sdcfr.sweeps.running import train_all

    file_format = None if plots is None else checked_format(plots)

    def notice(message: str) -> None:
        if not quiet:
            print(printable(message), file=sys.stderr, flush=True)

    folder, errors = SweepFolder(Path(out).expanduser()), {}
    trials = folder.trials_of(path := Path(file).expanduser())
    require_lasting(folder.path)
    with folder.opened(trials):
        left = [trial for trial in trials if not folder.is_done(trial)]
        notice(f"The sweep has {len(trials):,} runs, and {len(trials) - len(left):,} are done.")
        for case, plan in {case_name(trial.labels): trial.plan for trial in trials}.items():
            if plan.notice:
                notice(f"{case}: {plan.notice}")
        try:
            errors = train_all(left, folder, notice) if left else {}
        except BaseException as stop:
            stop.add_note(f"{folder.path} keeps the runs so far. The same command goes on.")
            raise
        finally:
            scores, files = write_figures(path.name, trials, folder, errors, file_format)
    runs = []
    for trial in trials:
        run, log = str(folder.run(trial)), str(folder.log(trial))
        runs.append(SweepRun(run, trial.labels, trial.plan.run.seed, log, errors.get(trial.name)))
    return SweepResult(str(folder.table), str(folder.plots), runs, scores, list(map(str, files)))
