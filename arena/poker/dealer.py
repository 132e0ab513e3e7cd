"""A connection to a dealer that speaks version 2.0.0 of the ACPC protocol."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO

from games.common.errors import DealerError

_CONNECT_SECONDS = 30
_MOST_LETTERS = 4096  # in a line


class Dealer:
    def __init__(self, connection: socket.socket, lines: TextIO) -> None:
        self._connection, self._lines = connection, lines

    def send(self, line: str) -> None:
        self._connection.sendall(f"{line}\r\n".encode())

    def messages(self) -> Iterator[str]:
        """Until it hangs up. Comments are left out."""
        while line := self._lines.readline(_MOST_LETTERS):
            if not line.endswith("\n"):
                raise DealerError(f"the dealer's message {line[:200]!r} has no end")
            if line.strip() and line[0] not in "#;":
                yield line.strip()


@contextmanager
def connect(host: str, port: int) -> Iterator[Dealer]:
    try:
        connection = socket.create_connection((host, port), _CONNECT_SECONDS)
    except (OSError, UnicodeError) as error:
        raise DealerError(f"cannot reach a dealer at {host}, port {port}: {error}") from None
    connection.settimeout(None)  # an opponent may think for long
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    try:
        with (
            connection,
            connection.makefile(encoding="ascii", errors="replace", newline="\n") as lines,
        ):
            dealer = Dealer(connection, lines)
            dealer.send("VERSION:2.0.0")
            yield dealer
    except DealerError:
        raise
    except OSError as error:
        raise DealerError(f"lost the connection to the dealer: {error.strerror}") from None
