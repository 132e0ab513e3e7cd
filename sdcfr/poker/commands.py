"""The commands that are only for poker. Imports wait inside each, as in `sdcfr.commands`."""

import json
from typing import Annotated

import sdcfr
from sdcfr.commands.options import (
    AsJson,
    DealsOption,
    GameOption,
    NetworkOption,
    PlayerArgument,
    StacksOption,
    argument,
    option,
    print_result,
    release_stdout,
)
from sdcfr.terminal.result_text import interval, labelled, policy_text


def acpc(
    player: PlayerArgument,
    host: Annotated[str, argument("HOST", "Where the dealer runs.")],
    port: Annotated[str, argument("PORT", "The dealer's, for this seat.")],
    hands: Annotated[str | None, option("N", "The match's length. Fewer are an error.")] = None,
    big_blind: Annotated[
        str | None, option("N", "The dealer's, in a limit game. Default: 10 in hold'em.")
    ] = None,
    stacks: StacksOption = None,
    seed: Annotated[str | None, option("N", "For its own choices. Default: a new one.")] = None,
    game: GameOption = None,
    network: NetworkOption = None,
    as_json: AsJson = False,
) -> None:
    """Play a match at a dealer of the Annual Computer Poker Competition."""
    result = sdcfr.acpc(
        player,
        host,
        port,
        hands=hands,
        big_blind=big_blind,
        stacks=stacks,
        seed=seed,
        game=game,
        network=network,
    )
    rate = f"{result.mean:+.1f}" if result.ci95 is None else interval(result.mean, result.ci95)
    ending = "when the dealer hung up (--hands N checks that the match was whole)"
    if result.expected_hands:
        ending = f"of {result.expected_hands:,} expected"
    lines = {
        "policy": policy_text(result.policy, result.iteration),
        "hands": f"{result.hands:,} {ending}",
        "winnings": f"{result.chips:+,.10g} chips, at a big blind of {result.big_blind:,}",
        "a hand": f"{rate} {result.unit} (95%)",
        "invalid actions": f"{result.invalid_actions:,}",
    }
    print_result(result, labelled(lines), as_json)


def review(
    player: PlayerArgument,
    files: Annotated[
        list[str], argument("FILE...", "PHH files, poker rooms' histories, or folders of them.")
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
    from sdcfr.poker.histories.review_text import ReviewOptions, review_text

    shown = checked_options(ReviewOptions, top=top).top
    result = sdcfr.review(player, files, hero=hero, deals=deals, game=game, network=network)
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
        release_stdout()
        print(json.dumps({"url": address}) if as_json else text, flush=True)
        server.serve_forever()
