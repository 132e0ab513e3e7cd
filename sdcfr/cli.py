"""The command line. Imports wait inside the commands, so that help and errors come at once."""

import json
import sys
import textwrap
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
GameOption = Annotated[
    str | None, typer.Option("--game", metavar="GAME", help="For players that are not runs.")
]
HandsOption = Annotated[
    str | None, typer.Option(metavar="N", help="Hands to play. Default: 100000.")
]
SeedOption = Annotated[str | None, typer.Option(metavar="N", help="For the deals. Default: 0.")]
_PLAYER_HELP = (
    "RUN[@N][:single|average|current], uniform, always-call, always-raise or always-fold."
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


@app.command()
def train(
    arguments: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="CONFIG KEY=VALUE",
            help="A game, a preset such as leduc_paper, or a YAML file, then overrides"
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
    player: Annotated[str, typer.Argument(metavar="PLAYER", help=_PLAYER_HELP)],
    game: GameOption = None,
    method: Annotated[
        str,
        typer.Option(
            metavar="exact|lbr", help="lbr, local best response, is for large heads-up poker games."
        ),
    ] = "exact",
    hands: HandsOption = None,
    bets: Annotated[
        str | None,
        typer.Option(
            metavar="LIST",
            help="lbr: the raises it may make, such as pot,all-in or none. Default: all.",
        ),
    ] = None,
    first_round: Annotated[
        str | None,
        typer.Option(metavar="N", help="lbr: it only checks and calls before this round (from 1)."),
    ] = None,
    seed: SeedOption = None,
    as_json: AsJson = False,
) -> None:
    """Measure how much a best response gains against a player."""
    from sdcfr import measuring
    from sdcfr.result_text import evaluation_text

    result = measuring.evaluate(
        player, game=game, method=method, hands=hands, bets=bets, first_round=first_round, seed=seed
    )
    print(json.dumps(asdict(result)) if as_json else evaluation_text(result))


@app.command()
def match(
    players: Annotated[
        list[str],
        typer.Argument(
            metavar="PLAYER PLAYER...",
            help=f"{_PLAYER_HELP} The last also takes the seats that are left.",
        ),
    ],
    game: GameOption = None,
    hands: HandsOption = None,
    seed: SeedOption = None,
    as_json: AsJson = False,
) -> None:
    """Play every deal with each player in each seat, and report their winnings."""
    from sdcfr import measuring
    from sdcfr.result_text import match_text

    result = measuring.match(players, game=game, hands=hands, seed=seed)
    print(json.dumps(asdict(result)) if as_json else match_text(players, result))


@app.command()
def games(as_json: AsJson = False) -> None:
    """List the built-in games, with their parameters' defaults."""
    from games.registry import GAMES, as_text

    defaults = {name: entry.parameters().model_dump() for name, entry in GAMES.items()}
    if as_json:
        listed = [
            {"name": name, "parameters": defaults[name], "summary": entry.summary}
            for name, entry in GAMES.items()
        ]
        print(json.dumps({"games": listed}))
        return
    for name, entry in GAMES.items():
        parameters = " ".join(f"{key}={as_text(value)}" for key, value in defaults[name].items())
        print(f"{name:<14}{entry.summary}")
        print(textwrap.indent(textwrap.fill(parameters, 66), " " * 14))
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
