"""The commands that measure a player or put it to use, and the list of games."""

import json
import pkgutil
import textwrap
from typing import Annotated

import typer

import sdcfr
from games.common.errors import UsageError
from sdcfr.commands.options import (
    PLAYER_HELP,
    AsJson,
    DealsOption,
    GameOption,
    HandsOption,
    NetworkOption,
    Overwrite,
    PlayerArgument,
    SeedOption,
    StacksOption,
    argument,
    option,
    print_result,
    release_stdout,
)
from sdcfr.terminal.result_text import evaluation_text, league_text, match_text


def evaluate(
    player: PlayerArgument,
    game: GameOption = None,
    network: NetworkOption = None,
    method: Annotated[
        str,
        option(
            "exact|lbr|subgame|exploits|learned|locked|match",
            "lbr (local best response) and subgame give lower bounds in large heads-up poker."
            " exploits plays simple tricks there. learned trains a response, in any game. locked"
            " judges the first round of a solved spot. match plays against a bot."
            " FILE.py:function is your own, from a policy to a dict of figures.",
        ),
    ] = "exact",
    hands: HandsOption = None,
    bets: Annotated[
        str | None,
        option("LIST", "lbr: the raises it may make, such as pot,all-in or none. Default: all."),
    ] = None,
    first_round: Annotated[
        str | None,
        option("N", "The round in which the response starts. Default: lbr 1, subgame the last."),
    ] = None,
    minutes: Annotated[
        str | None, option("N", "How long learned trains (default: 1), or locked solves.")
    ] = None,
    iterations: Annotated[str | None, option("N", "Or for so many iterations.")] = None,
    opponent: Annotated[
        str | None, option("BOT", "match: the bot. Default: always-call in poker, else uniform.")
    ] = None,
    seed: SeedOption = None,
    as_json: AsJson = False,
) -> None:
    """Measure how much a best response gains against a player."""
    result = sdcfr.evaluate(
        player,
        game=game,
        network=network,
        method=method,
        hands=hands,
        bets=bets,
        first_round=first_round,
        minutes=minutes,
        iterations=iterations,
        opponent=opponent,
        seed=seed,
    )
    print_result(result, evaluation_text(result, method), as_json)


def match(
    players: Annotated[
        list[str],
        argument("PLAYER PLAYER...", f"{PLAYER_HELP} The last also takes the seats that are left."),
    ],
    game: GameOption = None,
    network: NetworkOption = None,
    hands: HandsOption = None,
    seed: SeedOption = None,
    out: Annotated[
        str | None, option("FILE", "Write the first player's scored groups there, as JSON lines.")
    ] = None,
    group_size: Annotated[str | None, option("N", "Episodes from each start. Default: 4.")] = None,
    tokenizer: Annotated[
        str | None, option("NAME", "Hugging Face's, or a folder. Groups then get tokens and masks.")
    ] = None,
    logs: Annotated[
        str | None, option("FOLDER", "Save each episode there, in a game that keeps logs.")
    ] = None,
    overwrite: Overwrite = False,
    ranges: Annotated[
        bool,
        typer.Option("--ranges", help="Heads-up poker: play whole ranges, in far fewer hands."),
    ] = False,
    address: Annotated[
        str | None, option("RAY", "Play on a Ray cluster's free cores: auto, HOST:PORT or local.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Play every deal with each player in each seat, and report their winnings."""
    result = sdcfr.match(
        players,
        game=game,
        network=network,
        hands=hands,
        seed=seed,
        group_size=group_size,
        out=out,
        tokenizer=tokenizer,
        logs=logs,
        overwrite=overwrite,
        address=address,
        ranges=ranges,
    )
    print_result(result, match_text(players, result), as_json)


def league(
    file: Annotated[str, argument("FILE", "YAML that lists the players.")],
    game: GameOption = None,
    network: NetworkOption = None,
    log: Annotated[
        str | None, option("FILE", "Keeps the blocks played. Default: beside the league's file.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Rate players in a round robin. It can be stopped and continued."""
    result = sdcfr.league(file, game=game, network=network, log=log)
    print_result(result, league_text(result), as_json)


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
    print("Others are openspiel:GAME, gym:ID, pettingzoo:MODULE, or your class as FILE.py:Class")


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
        release_stdout()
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
    from games.adapters.waiting import briefly
    from sdcfr.inputs.validation import checked_options
    from sdcfr.terminal.playing import PlayOptions, terminal_game

    options = checked_options(PlayOptions, hands=hands, seat=seat, seed=seed)
    others = [player for player in players if player.strip().lower() != "human"]
    if len(others) != 1:
        raise UsageError("name one PLAYER besides yourself, such as a run or uniform")
    with briefly():
        policy = sdcfr.load(others[0], game=game, network=network)
    for note in policy.notes:
        print(note)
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
    release_stdout()
    print(f"Wrote {path}. Open it in a browser.")


def export(
    player: Annotated[str, argument("RUN", "With all its policies, unless it names one.")],
    out: Annotated[str, option("FILE", "A name that ends in .onnx gets an ONNX model.")],
    game: GameOption = None,
    network: NetworkOption = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Write a run as one file, which is a PLAYER or else value networks, or as ONNX."""
    result = sdcfr.export(player, out=out, game=game, network=network, overwrite=overwrite)
    held = f"{', '.join(result.policies)} after iteration {result.iteration:,}"
    print_result(result, f"Wrote {result.file} ({result.bytes / 1e6:,.2f} MB): {held}", as_json)
