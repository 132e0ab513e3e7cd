"""The command line. Imports wait inside the commands, so that help and errors come at once."""

import json
import sys
from collections.abc import Sequence
from dataclasses import asdict
from typing import Annotated, NoReturn

import typer

from chief.signals import STOP_SIGNALS, handling
from games.errors import TrainingError, UsageError
from sdcfr import __version__

app = typer.Typer(
    help="Deep CFR and Single Deep CFR for imperfect-information games.",
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object, and nothing else.")]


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


@app.command()
def train(
    arguments: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="CONFIG KEY=VALUE",
            help="A preset (kuhn, leduc, big_leduc, leduc_paper) or a YAML file, then overrides"
            " such as minutes=5 or game='kuhn(players=3)'.",
        ),
    ] = None,
    out: Annotated[
        str | None, typer.Option(metavar="RUN", help="A new folder. Default: one under runs/.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Train a strategy, and store every iteration's networks."""
    from sdcfr.config import load_plan
    from sdcfr.yaml_source import read_arguments

    plan = load_plan(*read_arguments(arguments or []))
    from sdcfr.api import train_plan
    from sdcfr.display import make_display

    display = make_display(plan)
    result = train_plan(plan, out, display)
    print("\n".join(display.summary), file=sys.stderr if as_json else sys.stdout)
    if as_json:
        print(json.dumps(asdict(result)))


@app.command("eval")
def evaluate(
    player: Annotated[
        str,
        typer.Argument(
            metavar="PLAYER",
            help="RUN[@N][:single|average|current], uniform, always-call, always-raise or"
            " always-fold.",
        ),
    ],
    game: Annotated[
        str | None, typer.Option("--game", metavar="GAME", help="For a player that is not a run.")
    ] = None,
    method: Annotated[
        str, typer.Option(metavar="exact", help="How to find the response.")
    ] = "exact",
    as_json: AsJson = False,
) -> None:
    """Measure how much a best response gains against a player."""
    from sdcfr import api

    result = api.evaluate(player, game=game, method=method)
    if as_json:
        print(json.dumps(asdict(result)))
        return
    after = "" if result.iteration is None else f", after iteration {result.iteration:,}"
    values = ", ".join(f"{value:+.2f}" for value in result.value)
    print(f"policy          {result.policy}{after}")
    print(f"exploitability  {result.exploitability:.2f} {result.unit} (exact, the mean over seats)")
    print(f"NashConv        {result.nash_conv:.2f} {result.unit} (the sum over seats)")
    print(f"value by seat   {values} {result.unit}")


@app.command()
def games(as_json: AsJson = False) -> None:
    """List the built-in games, with their parameters' defaults."""
    from games.registry import GAMES

    defaults = {name: entry.parameters().model_dump() for name, entry in GAMES.items()}
    if as_json:
        listed = [
            {"name": name, "parameters": defaults[name], "summary": entry.summary}
            for name, entry in GAMES.items()
        ]
        print(json.dumps({"games": listed}))
        return
    for name, entry in GAMES.items():
        spec = f"{name}({','.join(f'{key}={value}' for key, value in defaults[name].items())})"
        print(f"{spec:<38}{entry.summary}")
    print("\nTrain one with: sdcfr train leduc, or: sdcfr train 'game=kuhn(players=3)'")


class _Stopped(BaseException):
    """Not a KeyboardInterrupt, which typer would turn into a bare exit."""


def main(arguments: Sequence[str] | None = None) -> None:
    def stop(number: int) -> NoReturn:
        raise _Stopped(number)

    try:
        with handling(STOP_SIGNALS, stop):
            app(arguments, prog_name="sdcfr")
    except UsageError as error:
        _exit(f"error: {error}", error, 2)
    except TrainingError as error:
        _exit(f"error: {error}", error, 1)
    except _Stopped as stopped:
        _exit("Stopped.", stopped, 128 + stopped.args[0])


def _exit(message: str, cause: BaseException, status: int) -> NoReturn:
    print(message, *getattr(cause, "__notes__", []), sep="\n", file=sys.stderr)
    sys.exit(status)
