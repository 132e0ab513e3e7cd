"""Inside a SLURM job: a Ray on its allocation, and asking for the job to run again."""

import os
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from chief.backends.addresses import LOOPBACK, answers, free_port, own_host_towards
from chief.backends.private_ray import environment, new_ray_variables
from chief.signals import signals_held
from games.common.errors import TrainingError, UsageError

START_SECONDS = 600  # for a node to start Ray, from a cold network disk


def allocated_nodes() -> int:
    if not {"SLURM_JOB_NUM_NODES", "SLURMD_NODENAME"} <= os.environ.keys():
        raise UsageError("this script runs as a SLURM job: submit it with sbatch")
    return int(os.environ["SLURM_JOB_NUM_NODES"])


@contextmanager
def ray_on_allocation() -> Iterator[str]:
    """Gives its address. Ports, token and folders are its own, so jobs can share a node."""
    nodes, head = allocated_nodes(), os.environ["SLURMD_NODENAME"]
    host = own_host_towards(_other_host(head)) if nodes > 1 else LOOPBACK
    address = f"{host}:{free_port(host)}"
    srun = ["srun", f"--nodes={nodes}", f"--ntasks={nodes}", "--ntasks-per-node=1", "--export=ALL"]
    srun += ["--no-kill", "--kill-on-bad-exit=0", "--wait=0"]  # the others outlive a lost node
    if cpus := os.environ.get("SLURM_CPUS_PER_TASK"):  # some versions' srun does not inherit it
        srun.append(f"--cpus-per-task={cpus}")
    node = [sys.executable, "-P", "-m", "chief.backends.slurm_node", head, address]
    with environment(new_ray_variables(loopback=nodes == 1)):
        step = subprocess.Popen([*srun, *node], stdin=subprocess.PIPE)
        try:
            deadline = time.monotonic() + START_SECONDS
            while not answers(address):
                if step.poll() is not None or time.monotonic() > deadline:
                    raise TrainingError("Ray did not start on the allocation: see the lines above")
                time.sleep(0.5)
            yield address
        finally:
            with signals_held(), suppress(subprocess.TimeoutExpired):
                step.communicate(timeout=20)  # the end of their input stops the nodes
            step.terminate()


def requeue() -> None:
    _scontrol("requeue", os.environ["SLURM_JOB_ID"])


def _other_host(head: str) -> str:
    names = _scontrol("show", "hostnames", os.environ["SLURM_JOB_NODELIST"]).split()
    other = next(name for name in names if name != head)
    found = re.search(r"\bNodeAddr=(\S+)", _scontrol("show", "node", other))
    return found[1] if found else other


def _scontrol(*arguments: str) -> str:
    result = subprocess.run(["scontrol", *arguments], capture_output=True, text=True)
    if result.returncode:
        raise TrainingError(f"scontrol {arguments[0]} failed: {result.stderr.strip()}")
    return result.stdout
