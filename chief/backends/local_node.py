"""The process that holds a local Ray. It prints the address, and runs until its input ends."""

import shutil
import sys

import ray

from chief.backends.private_ray import end, processes_of


def main(home: str, cpus: str, gpus: str) -> None:
    try:
        ray.init("local", num_cpus=int(cpus), num_gpus=int(gpus), include_dashboard=False)
        print(ray.get_runtime_context().gcs_address, flush=True)
        sys.stdin.read()
    finally:  # a driver that was killed cannot clean up
        processes = processes_of(home)
        ray.shutdown()  # it returns before its workers and agents are gone
        end(processes)
        shutil.rmtree(home)


if __name__ == "__main__":
    main(*sys.argv[1:])
