"""The commands that put a player to use."""

from typing import Annotated

import typer

from games.errors import UsageError
from sdcfr.commands.options import (
    AsJson,
    GameOption,
    Overwrite,
    PlayerArgument,
    option,
    print_result,
)

StacksOption = Annotated[
    str | None,
    option(
        "LIST", "In big blinds by seat, as the hand began, such as 37,112. Default: as trained."
    ),
]


def query(
    player: PlayerArgument,
    spot: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="SPOT",
            help="In poker, any hole cards, the board and the moves, as in AsKd raise 3bb. Without"
            " hole cards, the whole range. In other games, a list of moves.",
        ),
    ] = None,
    stacks: StacksOption = None,
    game: GameOption = None,
    as_json: AsJson = False,
) -> None:
    """Show a player's strategy at a spot."""
    from sdcfr.api import querying
    from sdcfr.terminal.query_text import show_query

    if unknown := [word for word in spot or [] if word.startswith("--")]:
        raise UsageError(f"query has no option {unknown[0]}")
    result = querying.query(player, " ".join(spot or []), game=game, stacks=stacks)
    if as_json:
        print_result(result, "", as_json)
    else:
        show_query(result)


def play(
    players: Annotated[
        list[str],
        typer.Argument(metavar="PLAYER", help="It takes the other seats, and gives the hints."),
    ],
    game: GameOption = None,
    hands: Annotated[str | None, option("N", "Stop after so many. Default: when you quit.")] = None,
    seat: Annotated[str | None, option("N", "Yours, from 0. Default: each in turn.")] = None,
    seed: Annotated[str | None, option("N", "For the deals. Default: a new one.")] = None,
    save: Annotated[str | None, option("FOLDER", "Write each hand there as a PHH file.")] = None,
) -> None:
    """Play against a player in the terminal."""
    from sdcfr.inputs.players import load_players
    from sdcfr.inputs.validation import checked_options
    from sdcfr.terminal.playing import Options, TerminalGame
    from sdcfr.terminal.task_display import show_tasks

    options = checked_options(Options, hands=hands, seat=seat, seed=seed)
    others = [player for player in players if player.strip().lower() != "human"]
    if len(others) != 1:
        raise UsageError("name one PLAYER besides yourself, such as a run or uniform")
    with show_tasks() as report:
        (policy,) = load_players(others, game, report)
    TerminalGame(policy, others[0], options.seed, save).play(options.hands, options.seat)


def acpc(
    player: PlayerArgument,
    host: Annotated[str, typer.Argument(metavar="HOST", help="Where the dealer runs.")],
    port: Annotated[str, typer.Argument(metavar="PORT", help="The dealer's, for this seat.")],
    stacks: StacksOption = None,
    seed: Annotated[str | None, option("N", "For its own choices. Default: a new one.")] = None,
    game: GameOption = None,
    as_json: AsJson = False,
) -> None:
    """Play a match at a dealer of the Annual Computer Poker Competition."""
    from sdcfr.api import competition
    from sdcfr.terminal.result_text import acpc_text

    result = competition.acpc(player, host, port, stacks=stacks, seed=seed, game=game)
    print_result(result, acpc_text(result), as_json)


def report(
    runs: Annotated[
        list[str], typer.Argument(metavar="RUN...", help="Any PLAYER. Only a run has curves.")
    ],
    out: Annotated[str, option("FILE", "An earlier report is replaced.")] = "report.html",
    game: GameOption = None,
    board: Annotated[str | None, option("CARDS", "For the charts after the flop.")] = None,
    overwrite: Overwrite = False,
) -> None:
    """Write one HTML file with learning curves, evaluations and range charts."""
    from sdcfr.report.writing import write_report

    print(f"Wrote {write_report(runs, out, game, board, overwrite)}. Open it in a browser.")


def export(
    player: Annotated[
        str, typer.Argument(metavar="RUN", help="With all its policies, unless it names one.")
    ],
    out: Annotated[str, option("FILE", "A name that ends in .onnx gets the average network.")],
    game: GameOption = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Write a run as one file, which is a PLAYER, or as ONNX."""
    from sdcfr.api import exporting

    result = exporting.export(player, out=out, game=game, overwrite=overwrite)
    held = f"{', '.join(result.policies)} after iteration {result.iteration:,}"
    print_result(result, f"Wrote {result.file} ({result.bytes / 1e6:,.2f} MB): {held}", as_json)
