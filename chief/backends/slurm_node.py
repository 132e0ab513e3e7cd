"""One node of a SLURM job's Ray. srun starts it, and it runs until its input ends."""

import os
import select
import subprocess
import sys
import time
from collections.abc import Mapping
from pathlib import Path

from chief.backends.addresses import answers, free_port, own_host_towards
from chief.backends.private_ray import end, node_variables, private_home, processes_of
from chief.backends.slurm import START_SECONDS
from chief.machine import machine_memory
from chief.signals import signals_held, termination_unwinds

_MEBIBYTE = 2**20
# With port 0 the system picks a free one, and two jobs on a node cannot collide.
_OWN_PORTS = ("--min-worker-port=0", "--max-worker-port=0", "--dashboard-agent-listen-port=0")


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


def main(head: str, address: str) -> None:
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
    main(*sys.argv[1:])
