"""The web server. It answers only pages of its own, on this machine, and reads no file by name."""

import logging
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from flask import Flask, Response, abort, request
from pydantic import Field
from werkzeug.serving import BaseWSGIServer, make_server

from games.common.errors import UsageError
from games.common.settings import Settings, Whole
from games.poker.table import PokerTable
from sdcfr.inputs.own_code import Networks
from sdcfr.inputs.players import require_no_model, rules_of
from sdcfr.inputs.validation import checked_options
from sdcfr.poker.charts.layout import GRID_FILES
from sdcfr.poker.explore.explorer import Explorer
from sdcfr.poker.explore.tables import Json
from sdcfr.terminal.task_display import show_tasks

_HOST = "127.0.0.1"
_PAGE = Path(__file__).with_name("page.html")
# They are served as one, and the last starts the page.
_PARTS = "parts", "address", "hand", "range", "solving", "locks", "cards"
_SCRIPTS = *(f".{part}.js" for part in _PARTS), ".js"
_FILES = {
    "/": ("text/html", [_PAGE]),
    "/page.css": ("text/css", [GRID_FILES[".css"], _PAGE.with_suffix(".css")]),
    "/page.js": ("text/javascript", [GRID_FILES[".js"], *map(_PAGE.with_suffix, _SCRIPTS)]),
}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class _ServerOptions(Settings):
    port: Whole = Field(default=8765, ge=0, le=65_535)


@contextmanager
def serving(
    player: str, game: str | None, port: int | str | None, network: Networks = None
) -> Iterator[BaseWSGIServer]:
    port = checked_options(_ServerOptions, port=port).port
    rules, load = rules_of(player, game, network)
    if not isinstance(rules, PokerTable):
        raise UsageError(
            "explore is for poker with blinds, such as holdem, and for solved spots. `sdcfr report`"
            " charts Kuhn, Leduc and Outlaw"
        )
    try:
        listening = socket.create_server((_HOST, port))
    except OSError as error:
        problem = str(error.strerror).partition(" (")[0]
        raise UsageError(
            f"cannot listen on port {port}: {problem}. Choose another --port"
        ) from None
    with listening:
        with show_tasks() as report:
            explorer = Explorer(require_no_model(load(report), "explore"), player)
            explorer.point({})  # so that the first click need not wait for kernels to load
        logging.getLogger("werkzeug").setLevel(logging.WARNING)
        server = make_server(_HOST, port, _app(explorer), threaded=True, fd=listening.fileno())
        try:
            yield server
        finally:
            explorer.solver.cancel()
            server.server_close()


def _app(explorer: Explorer) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.config.update(TRUSTED_HOSTS=[_HOST, "localhost"], MAX_CONTENT_LENGTH=1000)

    @app.before_request
    def refuse_other_sites() -> None:
        """A link from elsewhere may open the page, and nothing else."""
        own = request.host_url.rstrip("/")
        is_foreign = request.headers.get("Sec-Fetch-Site", "none") not in ("none", "same-origin")
        if request.headers.get("Origin", own) != own or (is_foreign and request.path != "/"):
            abort(403)

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    @app.errorhandler(UsageError)
    def explain(error: UsageError) -> tuple[Json, int]:
        return {"error": str(error)}, 400

    def file() -> Response:
        kind, parts = _FILES[request.path]
        return Response(b"".join(part.read_bytes() for part in parts), mimetype=kind)

    def cancel() -> Json:
        explorer.solver.cancel()
        return explorer.solver.status

    for path in _FILES:
        app.get(path)(file)
    app.get("/api/point", endpoint="point")(lambda: explorer.point(request.args))
    app.get("/api/values", endpoint="values")(lambda: explorer.values(request.args))
    app.get("/api/range", endpoint="range")(lambda: explorer.range_text(request.args))
    app.get("/api/hands", endpoint="hands")(lambda: explorer.hands(request.args))
    app.get("/api/locks", endpoint="locks")(lambda: explorer.locks_text(request.args))
    app.get("/api/cards", endpoint="cards")(lambda: explorer.next_cards(request.args))
    app.post("/api/cards", endpoint="compare")(lambda: explorer.compare_cards(request.args))
    app.get("/api/solve", endpoint="status")(lambda: explorer.solver.status)
    app.post("/api/solve", endpoint="solve")(lambda: explorer.solve(request.args))
    app.delete("/api/solve")(cancel)
    return app
