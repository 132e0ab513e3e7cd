"""Poker with blinds in full sentences, for a language model."""

from collections.abc import Sequence

from games.capabilities import Scene
from games.game import Indices
from games.poker.engine.betting import CALL, FOLD, Rules
from games.poker.engine.cards import card_names
from games.poker.engine.infosets import history_of, seats_of, unpack_cards
from games.poker.parameters import Holdem
from games.poker.real.hand import RealHand
from games.poker.spelling import amount_text, as_amount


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


def chips_text(chips: int, scale: int) -> str:
    return amount_text(as_amount(chips, scale))


def options(real: RealHand, names: Sequence[str], scale: int) -> dict[int, str]:
    return {action: _label(real, names[action], action, scale) for action in real.offers}


def _label(real: RealHand, name: str, action: int, scale: int) -> str:
    if action in (FOLD, CALL):
        call = f"call {chips_text(real.to_call, scale)}" if real.to_call else "check"
        return name if action == FOLD else call
    total = chips_text(real.offers[action] - real.floor, scale)
    if name == "all_in":
        return f"all-in {total}"
    return f"raise to {total}" if real.hand["bets"] else f"bet {total}"


def scene(rules: Rules, names: Sequence[str], key: Indices, scale: int) -> Scene:
    real, own = RealHand.start(rules), seats_of(key)[0]
    hole, *board = map(card_names, unpack_cards(key[0, 0], rules))
    lines = [f"You are player {own + 1}, and your cards are {hole}."]
    for action in history_of(key[0]):
        who = "You" if real.seat == own else f"Player {real.seat + 1}"
        lines.append(f"{who}: {_label(real, names[action], action, scale)}.")
        if (real := real.after(real.offers[action])).opens_round:
            lines.append(f"The board gets {board[real.round - 1]}.")
    pot, left = chips_text(real.pot, scale), chips_text(real.behind[own], scale)
    lines.append(f"The pot is {pot}, and you have {left} left.")
    return Scene("\n".join(lines), options(real, names, scale), min(real.offers))
