"""Inside a SLURM job: a Ray on its allocation, and asking for the job to run again."""

import os
import re
import select
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from chief.backends.private_ray import (
    end,
    environment,
    new_ray_variables,
    node_variables,
    private_home,
    processes_of,
)
from chief.machine import LOOPBACK, answers, free_port, own_host_towards
from chief.signals import signals_held, termination_unwinds
from games.common.cgroups import machine_memory
from games.common.errors import TrainingError, UsageError

START_SECONDS = 600  # for a node to start Ray, from a cold network disk
_MEBIBYTE = 2**20
# With port 0 the system picks a free one, and two jobs on a node cannot collide.
_OWN_PORTS = ("--min-worker-port=0", "--max-worker-port=0", "--dashboard-agent-listen-port=0")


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
    node = [sys.executable, "-P", "-m", "chief.backends.slurm", head, address]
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
    # One task of an array has the whole array's number as its own.
    array, task = os.environ.get("SLURM_ARRAY_JOB_ID"), os.environ.get("SLURM_ARRAY_TASK_ID")
    _scontrol("requeue", f"{array}_{task}" if task else os.environ["SLURM_JOB_ID"])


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


def resource_options(slurm: Mapping[str, str]) -> list[str]:
    """Left to itself, Ray would take the whole node."""
    held = int(slurm["SLURM_CPUS_ON_NODE"])
    mebibytes = int(slurm.get("SLURM_MEM_PER_NODE") or 0)
    mebibytes = mebibytes or held * int(slurm.get("SLURM_MEM_PER_CPU") or 0)
    memory = mebibytes * _MEBIBYTE or machine_memory()
    objects = max(80 * _MEBIBYTE, min(memory // 8, 4096 * _MEBIBYTE))
    return [
        f"--num-cpus={slurm.get('SLURM_CPUS_PER_TASK') or held}",
        f"--num-gpus={slurm.get('SLURM_GPUS_ON_NODE') or 0}",
        f"--memory={max(0, memory - objects)}",
        f"--object-store-memory={objects}",
    ]


def _hold_node(head: str, address: str) -> None:
    """srun starts this on each node, and it runs until its input ends."""
    host, _, port = address.rpartition(":")
    if os.environ["SLURMD_NODENAME"] == head:
        role = ["--head", f"--port={port}", "--include-dashboard=false", "--disable-usage-stats"]
        role.append(f"--ray-client-server-port={free_port(host)}")  # it cannot be turned off
    else:
        role, host = [f"--address={address}"], own_host_towards(host)
        deadline = time.monotonic() + START_SECONDS
        while not answers(address) and time.monotonic() < deadline:
            if _input_ends_within(1):
                return
    start = [sys.executable, "-m", "ray.scripts.scripts", "start", "--block", *role, *_OWN_PORTS]
    start += [f"--node-ip-address={host}", *resource_options(os.environ)]
    with termination_unwinds(), private_home() as home, Path(home, "start.log").open("w+") as log:
        node = subprocess.Popen(
            [*start, f"--temp-dir={home}"],
            cwd=home,
            env=os.environ | node_variables(home),
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
        )
        try:
            while node.poll() is None:
                if _input_ends_within(1):
                    return
            log.seek(0)
            sys.exit(f"Ray ended on {os.environ['SLURMD_NODENAME']}:\n{log.read()}")
        finally:
            with signals_held():
                end(processes_of(home))


def _input_ends_within(seconds: float) -> bool:
    return bool(select.select([0], [], [], seconds)[0]) and not os.read(0, 4096)


if __name__ == "__main__":
    _hold_node(*sys.argv[1:])
