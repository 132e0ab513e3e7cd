"""The commands that measure players, and the list of games."""

import json
import textwrap
from typing import Annotated

import typer

import sdcfr
from sdcfr.commands.options import (
    PLAYER_HELP,
    AsJson,
    GameOption,
    HandsOption,
    NetworkOption,
    Overwrite,
    PlayerArgument,
    SeedOption,
    argument,
    option,
    print_result,
)
from sdcfr.terminal.result_text import evaluation_text, league_text, match_text


def evaluate(
    player: PlayerArgument,
    game: GameOption = None,
    network: NetworkOption = None,
    method: Annotated[
        str,
        option(
            "exact|lbr|subgame|learned|match",
            "lbr (local best response) and subgame give lower bounds in large heads-up poker."
            " learned trains a response, in any game. match plays against a bot.",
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
    minutes: Annotated[str | None, option("N", "learned: how long it trains. Default: 1.")] = None,
    iterations: Annotated[str | None, option("N", "learned: or for so many iterations.")] = None,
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
    print("Other games are openspiel:GAME, gym:ID, or your own class as FILE.py:Class")
