"""This machine's memory, and its addresses."""

import socket

from games.common.cgroups import machine_memory

PROCESS_BYTES = 330 * 2**20  # Python with torch and numba


LOOPBACK = "127.0.0.1"


def answers(address: str) -> bool:
    """Whether anything listens at `HOST:PORT`."""
    host, _, port = address.rpartition(":")
    try:
        with socket.create_connection((host.strip("[]"), int(port)), timeout=5):
            return True
    except (OSError, ValueError, OverflowError):
        return False


def own_host_towards(host: str) -> str:
    """This machine's address on the way there. Nothing is sent."""
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.connect((host, 9))
        return probe.getsockname()[0]


def free_port(host: str) -> int:
    with socket.socket() as probe:
        probe.bind((host, 0))
        return probe.getsockname()[1]


def room_for_learners(share: float = 1.0) -> int:
    """How many fit into that share of this machine's memory, before their own memories fill."""
    return max(1, int(share * machine_memory() / PROCESS_BYTES))
