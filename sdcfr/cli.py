"""The command line. Imports wait inside the commands, so that help and errors come at once."""

import json
import sys
import textwrap
from collections.abc import Sequence
from dataclasses import asdict
from typing import Annotated, Any, NoReturn

import typer

from chief.signals import STOP_SIGNALS, handling
from games.errors import TrainingError, UsageError
from sdcfr import __version__
from sdcfr.results import TrainResult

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
    str | None, typer.Option("--game", metavar="GAME", help="For bots, and a game in a file.")
]
OutOption = Annotated[
    str | None, typer.Option(metavar="RUN", help="A new folder. Default: one under runs/.")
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
    out: OutOption = None,
    as_json: AsJson = False,
) -> None:
    """Train a strategy, and store every iteration's networks."""
    from sdcfr.config import load_plan
    from sdcfr.yaml_source import read_arguments

    plan = load_plan(*read_arguments(arguments or []))
    from sdcfr.runs import start_run

    _show_run(*start_run(plan, out, quiet=False), as_json)


@app.command()
def resume(
    run: Annotated[str, typer.Argument(metavar="RUN", help="The run's folder.")],
    arguments: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="KEY=VALUE",
            help="Overrides such as learners=4. minutes and iterations are totals for the run.",
        ),
    ] = None,
    game: Annotated[
        str | None, typer.Option("--game", metavar="GAME", help="Needed for a game in a file.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Go on training a run from its last checkpoint."""
    from sdcfr.runs import resume_run
    from sdcfr.yaml_source import read_overrides

    given = [*(arguments or []), *([] if game is None else [f"game={game}"])]
    _show_run(*resume_run(run, read_overrides(given), quiet=False), as_json)


def _option(metavar: str, help: str) -> Any:
    return typer.Option(metavar=metavar, help=help)


@app.command()
def slurm(
    arguments: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="CONFIG KEY=VALUE", help="As for train. A run as CONFIG is resumed."
        ),
    ] = None,
    out: OutOption = None,
    nodes: Annotated[str, _option("N", "Nodes to ask for.")] = "1",
    cpus: Annotated[str, _option("N", "For each node. Every CPU gets a Learner.")] = "4",
    gpus: Annotated[str | None, _option("[TYPE:]N", "For each node. Sets device=cuda.")] = None,
    memory: Annotated[str | None, _option("SIZE", "For each node, such as 16G.")] = None,
    time: Annotated[str, _option("LIMIT", "Of one job. The run may take many.")] = "4:00:00",
    margin: Annotated[
        str | None, _option("SECONDS", "Checkpoint so long before the limit. Default: up to 300.")
    ] = None,
    partition: Annotated[str | None, _option("NAME", "As for sbatch.")] = None,
    account: Annotated[str | None, _option("NAME", "As for sbatch.")] = None,
    sbatch: Annotated[
        list[str] | None, _option("OPTION", "Any other, as in --sbatch=--qos=long. Repeatable.")
    ] = None,
    submit: Annotated[bool, typer.Option("--submit", help="Hand the script to sbatch.")] = False,
) -> None:
    """Print or submit a SLURM batch script that trains, and requeues until it is done."""
    from sdcfr import slurm_script

    request = slurm_script.Request(
        nodes, cpus, gpus, memory, time, margin, partition, account, sbatch or []
    )
    script, run = slurm_script.batch_script(arguments or [], out, request)
    if submit:
        print(f"Submitted job {slurm_script.submit(script)}, which trains into {run}")
    else:
        print(script, end="")


@app.command("slurm-job", hidden=True)
def slurm_job(run: str, arguments: Annotated[list[str] | None, typer.Argument()] = None) -> None:
    """What the scripts of `slurm` run."""
    from sdcfr.slurm_job import run_job

    if outcome := run_job(run, arguments or []):
        _show_run(*outcome, as_json=False)


def _show_run(result: TrainResult, summary: Sequence[str], as_json: bool) -> None:
    print("\n".join(summary), file=sys.stderr if as_json else sys.stdout)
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
