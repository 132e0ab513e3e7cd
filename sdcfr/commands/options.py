"""What several commands share. Numbers come as text, and are checked as a config's are."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from dataclasses import asdict
from typing import Annotated, Any

import typer

from games.common.files import to_json

PLAYER_HELP = (
    "RUN[@N][:single|average|current], an exported or solved file, uniform, always-call,"
    " always-raise, always-fold, FILE.py:function, llm:MODEL@URL or a language model's YAML file."
    " In poker also search, or another player with +flop, +turn, +river or +translate."
)


def option(metavar: str, help: str) -> Any:
    return typer.Option(metavar=metavar, help=help)


def argument(metavar: str, help: str) -> Any:
    return typer.Argument(metavar=metavar, help=help)


AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object, and nothing else.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace the file if it exists.")]
PlayerArgument = Annotated[str, argument("PLAYER", PLAYER_HELP)]
GameOption = Annotated[
    str | None, typer.Option("--game", metavar="GAME", help="For bots, and a game in a file.")
]
NetworkOption = Annotated[
    list[str] | None,
    typer.Option("--network", metavar="FILE.py:Class", help="For a run with your own network."),
]
HandsOption = Annotated[
    str | None,
    option("N", "Hands to play. Default: 100000, and fewer in a game that steps slowly."),
]
SeedOption = Annotated[str | None, option("N", "For the deals. Default: 0.")]
StacksOption = Annotated[
    str | None,
    option(
        "LIST", "In big blinds by seat, as the hand began, such as 37,112. Default: as trained."
    ),
]
DealsOption = Annotated[
    str | None, option("N", "For each value that cannot be exact. More give a narrower interval.")
]


_diversion = ExitStack()


@contextmanager
def stdout_held() -> Iterator[None]:
    """Until `release_stdout`, what a user's code or a library prints goes to stderr."""
    with _diversion:
        if sys.stdout and sys.stderr:  # one is None if the command was started with it closed
            sys.stdout.flush()
            _diversion.callback(os.close, kept := os.dup(1))
            _diversion.callback(os.dup2, kept, 1)
            os.dup2(2, 1)  # for compiled code, and for child processes
            _diversion.callback(sys.stdout.flush)
        _diversion.enter_context(redirect_stdout(sys.stderr))
        yield


def release_stdout() -> None:
    _diversion.close()


def print_result(result: Any, text: str, as_json: bool) -> None:
    release_stdout()
    print(to_json(asdict(result)) if as_json else text)
