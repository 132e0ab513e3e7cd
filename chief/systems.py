"""Training where Ray or gloo cannot run, as on Windows."""

import sys
from dataclasses import replace
from importlib.util import find_spec

from chief.settings import Plan
from games.common.errors import UsageError
from games.game import Report


def for_this_system(plan: Plan, report: Report) -> Plan:
    run, changes = plan.run, dict[str, object]()
    if run.backend == "ray" and (_is_windows() or not find_spec("ray")):
        if run.address != "local":
            raise UsageError("a cluster needs Ray on Linux, and this machine cannot be its node")
        changes["backend"] = "inline"
    if run.learners != 1 and run.address == "local" and (_is_windows() or not _has_gloo()):
        changes["learners"] = 1
    if changes:
        settings = " and ".join(f"{key}={value}" for key, value in changes.items())
        report(f"Using {settings}, as this system lacks what Ray or several Learners need.", 0)
    return replace(plan, run=run.model_copy(update=changes))


def _is_windows() -> bool:
    """There, our Ray could not be kept private, as that rests on process groups."""
    return sys.platform.startswith("win")


def _has_gloo() -> bool:
    """Every build of torch for Linux has it, and asking would delay Ray's start."""
    if sys.platform.startswith("linux"):
        return True
    import torch.distributed as dist

    return dist.is_available() and dist.is_gloo_available()
