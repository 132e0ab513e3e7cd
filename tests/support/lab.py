"""Machines for cluster tests, on a network of their own with no way out.

Each has its own network, processes, host name, /tmp and home, so they share no run folder, game
file or Ray session. They see this checkout and its Python, as if it were installed on all.
"""

import os
import shlex
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest

from tests.support.files import ROOT

HOME = "/tmp/home"
SHARED = "/tmp/shared"
_VARIABLES = {
    "HOME": HOME,
    "PATH": f"{Path(sys.executable).parent}:/usr/sbin:/usr/bin:/sbin:/bin",
    "LANG": "C.UTF-8",
    "RAY_AUTH_TOKEN": "0123456789abcdef" * 4,
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "off",
} | {name: os.environ[name] for name in ["NUMBA_CACHE_DIR"] if name in os.environ}
_BOOT = """
set -e
hostname "$1"
mount --bind "$2" /mnt; mount --bind "$3" /srv
for folder in /tmp /run /dev/shm; do mount -t tmpfs none $folder; done
mkdir -p "$2" /tmp/shared /tmp/home
mount --bind /mnt "$2"; mount --bind /srv /tmp/shared
{ echo 127.0.0.1 localhost; for n in 1 2 3 4; do echo 10.9.0.$n node$n; done; } > /run/hosts
sed '/^root:/s|:/root:|:/tmp/home:|' /etc/passwd > /run/passwd
: > /run/resolv.conf
for file in hosts passwd resolv.conf; do mount --bind /run/$file /etc/$file; done
echo up
read -r _
"""


def wait_for(condition, what, seconds=400):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, what()
        time.sleep(0.2)
    return result


class Machine:
    """It lives while its first process can read from us, so it cannot outlive the tests."""

    def __init__(self, number, switch, shared):
        self.name, self.host = f"node{number}", f"10.9.0.{number}"
        spaces = ["--net", "--mount", "--uts", "--pid", "--fork", "--mount-proc", "--kill-child"]
        self._box = _started(
            ["unshare", *spaces, "bash", "-c", _BOOT, "-", self.name, ROOT, shared]
        )
        (self._first,) = psutil.Process(self._box.pid).children()
        self.home = self.path(HOME)
        cable = f"ip link add v{number} type veth peer name eth0 netns {self._first.pid}"
        switch(f"{cable} && ip link set v{number} master hub up")
        self.run(f"ip link set lo up; ip address add {self.host}/24 dev eth0; ip link set eth0 up")

    def path(self, inside):
        return Path(f"/proc/{self._first.pid}/root{inside}")

    def start(self, command, **options):
        enter = ["nsenter", f"--target={self._first.pid}", "--net", "--mount", "--uts", "--pid"]
        shell = ["bash", "-c", f"cd; {command}"]
        return subprocess.Popen(
            [*enter, *shell], env=_VARIABLES, stdin=subprocess.DEVNULL, text=True, **options
        )

    def attempt(self, command):
        # To a file, as a daemon would hold a pipe open.
        with self.path("/tmp/output").open("w+") as output:
            status = self.start(command, stdout=output, stderr=output).wait(900)
            self.path("/tmp/output").unlink()
            output.seek(0)
            return status, output.read()

    def run(self, command):
        status, output = self.attempt(command)
        assert status == 0, output
        return output

    def start_ray(self, cpus, head=None):
        (self.home / "ray_bootstrap_config.yaml").write_text("{}")
        role = f"--address={head.host}:6379" if head else "--head --include-dashboard=false"
        options = f"--node-ip-address={self.host} --num-cpus={cpus} --object-store-memory=100000000"
        self.run(f"ray start {role} {options} --temp-dir=/tmp/ray")

    def train(self, *arguments):
        return Training(self, shlex.join(map(str, ["sdcfr", *arguments, "--json"])))

    def actors(self, name):
        def is_it(process):
            try:
                here = os.readlink(f"/proc/{process.pid}/ns/pid") == space
                return here and " ".join(process.cmdline()).startswith(f"ray::{name}")
            except (OSError, psutil.Error):
                return False

        space = os.readlink(f"/proc/{self._first.pid}/ns/pid")
        return list(filter(is_it, psutil.process_iter()))

    def power_off(self):
        if not self._box.stdin.closed:
            self._box.communicate()


class Training:
    def __init__(self, machine, command):
        self._home = machine.home
        self.process = machine.start(f"exec {command} > result 2> log")

    @property
    def log(self):
        return (self._home / "log").read_text()

    def wait_until(self, condition):
        wait_for(lambda: condition() or self.process.poll() is not None, lambda: self.log)
        assert self.process.poll() is None, self.log

    def kill(self):
        psutil.Process(self.process.pid).children()[0].kill()
        self.process.wait()

    def finish(self):
        return self.process.wait(600), (self._home / "result").read_text()


def _started(command):
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    assert process.stdout.readline() == "up\n"
    return process


@contextmanager
def lab(size, shared):
    try:
        subprocess.run(["unshare", "--net", "ip", "link", "add", "type", "bridge"], check=True)
    except (OSError, subprocess.CalledProcessError):
        pytest.skip("needs root, unshare and iproute2")
    box = _started(["unshare", "--net", "bash", "-c", "echo up; read -r _"])

    def switch(command):
        subprocess.run(["nsenter", f"--target={box.pid}", "--net", "sh", "-c", command], check=True)

    machines = []
    try:
        switch("ip link add hub type bridge && ip link set hub up")
        machines.extend(Machine(number, switch, shared) for number in range(1, size + 1))
        yield machines
    finally:
        for machine in machines:
            machine.power_off()
        box.communicate()
