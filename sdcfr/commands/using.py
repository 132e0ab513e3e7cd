"""The commands that put a player to use."""

import json
from typing import Annotated

import typer

from games.common.errors import UsageError
from sdcfr.commands.options import (
    AsJson,
    GameOption,
    NetworkOption,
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
DealsOption = Annotated[
    str | None, option("N", "For each value that cannot be exact. More give a narrower interval.")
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
    from sdcfr.api import querying
    from sdcfr.terminal.query_text import show_query

    if unknown := [word for word in spot or [] if word.startswith("--")]:
        raise UsageError(f"query has no option {unknown[0]}")
    result = querying.query(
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
        show_query(result)


def play(
    players: Annotated[
        list[str],
        typer.Argument(metavar="PLAYER", help="It takes the other seats, and gives the hints."),
    ],
    game: GameOption = None,
    network: NetworkOption = None,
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
        (policy,) = load_players(others, game, report, network)
    TerminalGame(policy, others[0], options.seed, save).play(options.hands, options.seat)


def acpc(
    player: PlayerArgument,
    host: Annotated[str, typer.Argument(metavar="HOST", help="Where the dealer runs.")],
    port: Annotated[str, typer.Argument(metavar="PORT", help="The dealer's, for this seat.")],
    stacks: StacksOption = None,
    seed: Annotated[str | None, option("N", "For its own choices. Default: a new one.")] = None,
    game: GameOption = None,
    network: NetworkOption = None,
    as_json: AsJson = False,
) -> None:
    """Play a match at a dealer of the Annual Computer Poker Competition."""
    from sdcfr.poker import acpc as competition
    from sdcfr.terminal.result_text import acpc_text

    result = competition.acpc(
        player, host, port, stacks=stacks, seed=seed, game=game, network=network
    )
    print_result(result, acpc_text(result), as_json)


def review(
    player: PlayerArgument,
    files: Annotated[
        list[str],
        typer.Argument(metavar="FILE...", help="PHH or PokerStars histories, or folders of them."),
    ],
    hero: Annotated[
        str | None, option("NAME", "Whose moves. Default: whoever's cards the deal shows.")
    ] = None,
    top: Annotated[str | None, option("N", "How many decisions to show. Default: 20.")] = None,
    deals: DealsOption = None,
    game: GameOption = None,
    network: NetworkOption = None,
    as_json: AsJson = False,
) -> None:
    """Go through your own hands, and show the decisions that cost the most."""
    from sdcfr.inputs.validation import checked_options
    from sdcfr.poker.histories import reviewing
    from sdcfr.poker.histories.review_text import Options, review_text

    shown = checked_options(Options, top=top).top
    result = reviewing.review(player, files, hero=hero, deals=deals, game=game, network=network)
    print_result(result, review_text(result, shown), as_json)


def explore(
    player: PlayerArgument,
    port: Annotated[str | None, option("N", "Default: 8765. With 0, any that is free.")] = None,
    game: GameOption = None,
    network: NetworkOption = None,
    as_json: AsJson = False,
) -> None:
    """Serve a page on this machine for clicking through a poker strategy."""
    from sdcfr.poker.explore.server import serving

    with serving(player, game, port, network) as server:
        address = f"http://{server.host}:{server.port}/"
        text = f"Open {address} in a browser. Ctrl-C stops it."
        print(json.dumps({"url": address}) if as_json else text, flush=True)
        server.serve_forever()


def report(
    runs: Annotated[
        list[str], typer.Argument(metavar="RUN...", help="Any PLAYER. Only a run has curves.")
    ],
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
    player: Annotated[
        str, typer.Argument(metavar="RUN", help="With all its policies, unless it names one.")
    ],
    out: Annotated[str, option("FILE", "A name that ends in .onnx gets the average network.")],
    game: GameOption = None,
    network: NetworkOption = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Write a run as one file, which is a PLAYER, or as ONNX."""
    from sdcfr.api import exporting

    result = exporting.export(player, out=out, game=game, network=network, overwrite=overwrite)
    held = f"{', '.join(result.policies)} after iteration {result.iteration:,}"
    print_result(result, f"Wrote {result.file} ({result.bytes / 1e6:,.2f} MB): {held}", as_json)
