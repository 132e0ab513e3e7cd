"""Running a plan from its last checkpoint, and again whenever an actor is lost."""

from contextlib import suppress
from dataclasses import replace

from arena.pool import Pool
from chief.backends.backend import Backend, open_backend
from chief.checkpoints import Checkpoint
from chief.chief import Chief
from chief.estimates import DiskForecast, require_memory
from chief.plan_check import CheckedPlan
from chief.progress import Callback, Watcher
from chief.run_folder import RunFolder
from games.common.errors import LostError, TrainingError, UsageError
from workers.reports import UnusableGpuError
from workers.settings import DeviceSettings

_WITH_TORCH = "chief.training"


def run_training(
    checked: CheckedPlan,
    pool: Pool,
    config_text: str,
    folder: RunFolder,
    start: Checkpoint,
    watcher: Watcher,
    callback: Callback | None = None,
) -> Checkpoint:
    """Returns the finished run's checkpoint."""
    plan, sampler, local = checked

    def attempt(backend: Backend, start: Checkpoint) -> Checkpoint:
        from chief.actors import Actors
        from chief.training import Training

        actors = Actors(backend, plan, pool, folder)
        try:
            watcher.phase("preparing the workers (the first run compiles, and takes longer)")
            if reason := actors.get_ready():
                watcher.notice(
                    f"Training without evaluation, as the tree is out of reach: {reason}."
                    " Set eval.method to lbr, subgame or match for a sampled one."
                )
            actors.restore(folder.checkpoints, start)
            # Only now, so that a resume that cannot start leaves the run as it was.
            if place := folder.rewind(start, config_text, plan.mixture(start.iteration)):
                watcher.notice(f"The networks that came after that checkpoint are kept in {place}")
            actors.chief.submit(Chief.open, start).result()  # before the run's clock starts
            disk = DiskForecast(plan, sampler, len(backend.layout.places))
            end = Training(plan, actors, folder, start, disk, watcher, callback).run()
        except BaseException:
            with suppress(Exception):  # let the Chief store what it was already sent
                actors.chief.submit(Chief.close).result()
            raise
        actors.chief.submit(Chief.close).result()
        return end

    layout, losses, retries = local.layout if local else None, 0, plan.run.recovery.retries
    starting = "starting" if plan.run.backend == "inline" else "starting Ray"
    while True:
        watcher.phase(starting if local else "joining the cluster")
        try:
            with open_backend(plan.run, watcher.notice, layout, preload=_WITH_TORCH) as backend:
                layout = backend.layout
                memory = local.memory if local else require_memory(plan, sampler, layout)
                watcher.placed(layout, memory)
                return attempt(backend, start)
        except UnusableGpuError as error:
            if "cuda" in plan.run.device.asked:
                raise UsageError(f"{error}. Check its driver, or set device=cpu") from None
            watcher.notice(f"Training on the CPU, as {error}.")
            plan = replace(plan, run=plan.run.model_copy(update={"device": DeviceSettings()}))
            layout = layout and layout.without_gpus()
        except LostError as error:
            before, start = start.iteration, folder.checkpoints.newest(watcher.notice)
            losses = 1 if start.iteration > before else losses + 1
            if losses > retries:
                raise TrainingError(
                    f"{error}. That is more losses since one checkpoint than recovery.retries"
                    f" ({retries}) allows. Look for a lack of memory, or a firewall between nodes"
                ) from None
            watcher.notice(
                f"Going back to iteration {start.iteration:,} (retry {losses} of {retries}):"
                f" {error}."
            )
