"""`sdcfr explore` on a free port of loopback, and questions to it."""

import threading
from contextlib import contextmanager
from http.client import HTTPConnection
from json import loads
from urllib.parse import urlencode

from playwright.sync_api import expect

from sdcfr.poker.explore.server import serving

expect.set_options(timeout=60_000)


@contextmanager
def explored(player, game=None):
    with serving(str(player), game, 0) as server:
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        try:
            yield server.port
        finally:
            server.shutdown()
            thread.join()


def request(port, path, method="GET", headers=(), **address):
    connection = HTTPConnection("127.0.0.1", port)
    connection.request(method, f"{path}?{urlencode(address)}", headers=dict(headers))
    response = connection.getresponse()
    content, is_json = response.read(), "json" in response.getheader("Content-Type")
    connection.close()
    return response.status, loads(content) if is_json else content


def solved(port, path="/api/solve", **address):
    code, answer = request(port, path, "POST", **address)
    assert code == 200, answer
    while (status := request(port, "/api/solve")[1])["state"] == "running":
        threading.Event().wait(0.05)
    return status["state"]
