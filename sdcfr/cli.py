"""The command line: its commands, its exit statuses, and how it stops."""

import sys
from collections.abc import Callable, Sequence
from io import TextIOWrapper
from typing import Annotated, NoReturn

import typer

from chief.signals import STOP_SIGNALS, handling
from games.common.errors import DealerError, TrainingError, UsageError
from sdcfr import __version__
from sdcfr.commands import training, using
from sdcfr.commands.options import stdout_held
from sdcfr.poker import commands as poker
from sdcfr.terminal.result_text import printable

app = typer.Typer(
    help="Deep CFR and Single Deep CFR for imperfect-information games.",
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"sdcfr {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


_COMMANDS: dict[str, Callable[..., None]] = {
    "train": training.train,
    "resume": training.resume,
    "sweep": training.sweep,
    "sweep-run": training.sweep_run,
    "slurm": training.slurm,
    "slurm-job": training.slurm_job,
    "slurm-task": training.slurm_task,
    "check-device": training.check_device,
    "solve": training.solve,
    "eval": using.evaluate,
    "match": using.match,
    "league": using.league,
    "query": using.query,
    "play": using.play,
    "acpc": poker.acpc,
    "review": poker.review,
    "explore": poker.explore,
    "report": using.report,
    "export": using.export,
    "games": using.games,
}
for _name, _command in _COMMANDS.items():
    # An observation in a spot may be a negative number.
    app.command(
        _name,
        hidden=_name in ("slurm-job", "slurm-task", "sweep-run"),
        context_settings={"ignore_unknown_options": _name == "query"},
    )(_command if _name in ("play", "games") else stdout_held()(_command))


class _Stopped(BaseException):
    """Not a KeyboardInterrupt, which typer would turn into a bare exit."""


def main(arguments: Sequence[str] | None = None) -> None:
    def stop(number: int) -> NoReturn:
        raise _Stopped(number)

    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, TextIOWrapper):  # a pipe on Windows has an encoding of 256 letters
            stream.reconfigure(errors="backslashreplace")
    try:
        with handling(STOP_SIGNALS, stop):
            app(arguments, prog_name="sdcfr")
    except UsageError as error:
        _exit(f"error: {error}", error, 2)
    except (TrainingError, DealerError) as error:
        _exit(f"error: {error}", error, 1)
    except _Stopped as stopped:
        _exit("Stopped.", stopped, 128 + stopped.args[0])


def _exit(message: str, cause: BaseException, status: int) -> NoReturn:
    lines = "\n".join([message, *getattr(cause, "__notes__", [])]).split("\n")
    print(*map(printable, lines), sep="\n", file=sys.stderr)
    sys.exit(status)
