"""Poker with blinds in full sentences, for a language model."""

from collections.abc import Sequence

from games.game import Indices
from games.poker.engine.betting import (
    CALL,
    FOLD,
    Hand,
    Rules,
    act,
    first_decision,
    legal_actions,
    pot,
    raise_to,
)
from games.poker.engine.cards import card_names
from games.poker.engine.infosets import SEAT_SHIFT, action_at, unpack_cards
from games.poker.parameters import Holdem
from games.scenes import Scene


def rules_text(game: Holdem) -> str:
    ante = f" Everyone antes {game.ante}." * bool(game.ante)
    ante += f" Player 2 also antes {game.big_blind_ante}." * bool(game.big_blind_ante)
    cap = f" A round has at most {game.cap} bets." * bool(game.cap)
    return (
        f"This is {game.betting.replace('_', '-')} hold'em for {game.players} players, with the"
        f" {game.ranks} highest ranks, {game.suits} suits and {game.hole_cards} hole card(s) each."
        f" Player 1 posts the small blind of {game.small_blind}, and player 2 the big blind"
        f" of {game.big_blind}.{ante} The stacks are {', '.join(map(str, game.stacks))}. The board"
        f" comes in deals of {', '.join(map(str, game.board))} card(s), each followed by betting."
        f"{cap} The best poker hand takes the pot. {_goal(game)} A missing or"
        " illegal answer becomes a check, or a fold if there is a bet."
    )


def _goal(game: Holdem) -> str:
    if game.payouts:
        others = ", ".join(f"{stack * game.big_blind:.0f}" for stack in game.other_stacks)
        return (
            f"This is a tournament that pays {', '.join(f'{one:.12g}' for one in game.payouts)}."
            + f" The players at other tables have {others}." * bool(others)
            + " Win as much prize money as you can."
        )
    cap = "" if game.rake_cap is None else f", up to {game.rake_cap:g}"
    pots = "each pot" + " that sees a flop" * game.no_flop_no_drop
    rake = f"The house takes {game.rake * 100:g}% of {pots}{cap}. " * bool(game.rake)
    return f"{rake}Win as many chips as you can."


def label(hand: Hand, rules: Rules, name: str, action: int) -> str:
    owed = min(hand["level"], rules["stacks"][hand["seat"]]) - hand["committed"][hand["seat"]]
    if action in (FOLD, CALL):
        return name if action == FOLD else f"call {owed:,}" if owed else "check"
    total = raise_to(hand, rules, action) - hand["floor"]
    if name == "all_in":
        return f"all-in {total:,}"
    return f"raise to {total:,}" if hand["bets"] else f"bet {total:,}"


def scene(rules: Rules, names: Sequence[str], key: Indices) -> Scene:
    hand, own = first_decision(rules)[0], key[0, 0] >> SEAT_SHIFT & 7
    hole, *board = map(card_names, unpack_cards(key[0, 0], rules))
    lines = [f"You are player {own + 1}, and your cards are {hole}."]
    while (action := action_at(key, 0, int(hand["length"]))) >= 0:
        who, street = "You" if hand["seat"] == own else f"Player {hand['seat'] + 1}", hand["round"]
        lines.append(f"{who}: {label(hand, rules, names[action], action)}.")
        act(hand, rules, action)
        if hand["round"] > street:
            lines.append(f"The board gets {board[street]}.")
    behind = rules["stacks"][own] - hand["committed"][own]
    lines.append(f"The pot is {pot(hand, rules):,}, and you have {behind:,} left.")
    legal = [action for action in range(len(names)) if legal_actions(hand, rules) >> action & 1]
    options = {action: label(hand, rules, names[action], action) for action in legal}
    return Scene("\n".join(lines), options, legal[0])
