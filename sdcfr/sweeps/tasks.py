"""A sweep whose runs are the tasks of a job array, which know of each other only by its folder."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import Timeout

from chief.backends.backend import Notice
from games.common.errors import TrainingError, UsageError
from games.common.files import locked
from sdcfr.inputs.sweep_file import Trial
from sdcfr.sweeps.figures import write_figures
from sdcfr.sweeps.folder import SweepFolder


@contextmanager
def sweep_task(
    title: str, trials: Sequence[Trial], own: Trial, folder: SweepFolder, notice: Notice
) -> Iterator[None]:
    """Around the training of one run. The task that leaves none training writes the figures."""
    training, failed = _mark(folder, own, "training"), _mark(folder, own, "failed")
    with ExitStack() as stack:
        with folder.opened(trials, task=own):
            training.parent.mkdir(exist_ok=True)
        try:
            stack.enter_context(locked(_mark(folder, own, "lock"), wait=False))
        except Timeout:
            raise UsageError(f"another task is training {folder.run(own)}") from None
        training.touch()
        failed.unlink(missing_ok=True)
        try:
            yield
        except TrainingError:
            failed.touch()
            raise
        finally:
            training.unlink()  # first, so that of two tasks that end together, one sees no other
            if not any(_marked(folder, trials, "training")):
                with folder.opened(trials, task=own):
                    _write_figures(title, trials, folder, notice)


def _write_figures(
    title: str, trials: Sequence[Trial], folder: SweepFolder, notice: Notice
) -> None:
    errors = {one.name: str(folder.log(one)) for one in _marked(folder, trials, "failed")}
    write_figures(title, trials, folder, errors)
    for name, log in errors.items():
        notice(f"{name} failed, and is left out of the means. See {log}")
    notice(f"No other run is training. Wrote {folder.table} and {folder.plots}")


def _mark(folder: SweepFolder, trial: Trial, kind: str) -> Path:
    return folder.path / "tasks" / f"{trial.name}.{kind}"


def _marked(folder: SweepFolder, trials: Sequence[Trial], kind: str) -> Iterator[Trial]:
    """`sdcfr sweep` may have finished a run since its task failed or was killed."""
    return (one for one in trials if _mark(folder, one, kind).exists() and not folder.is_done(one))
