"""The commands that put a player to use."""

import pkgutil
from typing import Annotated

import typer

import sdcfr
from games.common.errors import UsageError
from sdcfr.commands.options import (
    AsJson,
    DealsOption,
    GameOption,
    NetworkOption,
    Overwrite,
    PlayerArgument,
    StacksOption,
    argument,
    option,
    print_result,
)


def query(
    player: PlayerArgument,
    spot: Annotated[
        list[str] | None,
        argument(
            "SPOT",
            "In poker, any hole cards, the board and the moves, as in AsKd raise 3bb. Without"
            " hole cards, the whole range. In other games, a list of moves.",
        ),
    ] = None,
    stacks: StacksOption = None,
    ev: Annotated[bool, typer.Option("--ev", help="Add each move's value, and equity.")] = False,
    move: Annotated[
        str | None,
        typer.Option(
            "--range", metavar="MOVE", help="Print the hands that make it, or for any, all hands."
        ),
    ] = None,
    deals: DealsOption = None,
    game: GameOption = None,
    network: NetworkOption = None,
    as_json: AsJson = False,
) -> None:
    """Show a player's strategy at a spot."""
    if unknown := [word for word in spot or [] if word.startswith("--")]:
        raise UsageError(f"query has no option {unknown[0]}")
    result = sdcfr.query(
        player,
        " ".join(spot or []),
        game=game,
        network=network,
        stacks=stacks,
        ev=ev,
        range=move,
        deals=deals,
    )
    if as_json:
        print_result(result, "", as_json)
    else:
        pkgutil.resolve_name(result.shown_by)(result).show()


def play(
    players: Annotated[
        list[str], argument("PLAYER", "It takes the other seats, and gives the hints.")
    ],
    game: GameOption = None,
    network: NetworkOption = None,
    hands: Annotated[str | None, option("N", "Stop after so many. Default: when you quit.")] = None,
    seat: Annotated[str | None, option("N", "Yours, from 0. Default: each in turn.")] = None,
    seed: Annotated[str | None, option("N", "For the deals. Default: a new one.")] = None,
    save: Annotated[str | None, option("FOLDER", "Write each hand there as a PHH file.")] = None,
) -> None:
    """Play against a player in the terminal."""
    from sdcfr.inputs.validation import checked_options
    from sdcfr.terminal.playing import PlayOptions, terminal_game

    options = checked_options(PlayOptions, hands=hands, seat=seat, seed=seed)
    others = [player for player in players if player.strip().lower() != "human"]
    if len(others) != 1:
        raise UsageError("name one PLAYER besides yourself, such as a run or uniform")
    policy = sdcfr.load(others[0], game=game, network=network)
    terminal_game(policy, others[0], options.seed, save).play(options.hands, options.seat)


def report(
    runs: Annotated[list[str], argument("RUN...", "Any PLAYER. Only a run has curves.")],
    out: Annotated[str, option("FILE", "An earlier report is replaced.")] = "report.html",
    game: GameOption = None,
    network: NetworkOption = None,
    board: Annotated[str | None, option("CARDS", "For the charts after the flop.")] = None,
    overwrite: Overwrite = False,
) -> None:
    """Write one HTML file with learning curves, evaluations and range charts."""
    from sdcfr.report.writing import write_report

    path = write_report(runs, out, game, board, overwrite, network or ())
    print(f"Wrote {path}. Open it in a browser.")


def export(
    player: Annotated[str, argument("RUN", "With all its policies, unless it names one.")],
    out: Annotated[str, option("FILE", "A name that ends in .onnx gets the average network.")],
    game: GameOption = None,
    network: NetworkOption = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Write a run as one file, which is a PLAYER, or as ONNX."""
    result = sdcfr.export(player, out=out, game=game, network=network, overwrite=overwrite)
    held = f"{', '.join(result.policies)} after iteration {result.iteration:,}"
    print_result(result, f"Wrote {result.file} ({result.bytes / 1e6:,.2f} MB): {held}", as_json)
