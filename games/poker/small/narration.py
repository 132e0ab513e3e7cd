"""Kuhn and Leduc in full sentences, for a language model."""

import numpy as np

from games.game import Keys, States
from games.poker.small import kernels
from games.poker.small.engine import Engine
from games.poker.small.spots import describe
from games.scenes import Scene


def rules_text(game: Engine) -> str:
    rules = game.rules
    board = (
        f" Then a board card is dealt, and a second round has bets of {rules.bets[-1]}. A pair with"
        " the board beats any other card."
    )
    return (
        f"This is poker for {rules.players} players. The deck has {rules.suits} of each of"
        f" {', '.join(game.rank_names)}, from low to high. Everyone antes 1 chip and gets one"
        f" card. A bet is {rules.bets[0]}, and a round has at most {rules.cap}, raises included."
        f"{board * (len(rules.bets) > 1)} At the showdown, the highest card takes the pot. Win as"
        " many chips as you can. A missing or illegal answer becomes a check, or a fold if there is"
        " a bet."
    )


def options(game: Engine, state: States) -> dict[int, str]:
    legal = np.flatnonzero(game.legal(game.keys(state))[0]).tolist()
    names = game.action_names if kernels.FOLD in legal else ("", "check", "bet")
    return {action: names[action] for action in legal}


def scene(game: Engine, key: Keys) -> Scene:
    card, *rest = describe(game, int(key[0, 0])).split()
    board = rest[0] if len(rest) == 2 else None
    state, own = game.deal_one(0, 0), int(game.seats(key)[0])
    lines = [f"You are player {own + 1}, and your card is {card}."]
    for letter in "".join(rest[-1:]):
        if letter == "/":
            lines.append(f"The board card is {board}.")
            continue
        action, seat = "fcr".index(letter), state[0, kernels.ACTOR]
        lines.append(
            f"{'You' if seat == own else f'Player {seat + 1}'}: {options(game, state)[action]}."
        )
        state = game.bet(state, np.array([action])).states
    lines.append(f"The pot is {state[0, kernels.CARDS + game.players :].sum()}.")
    legal = options(game, state)
    return Scene("\n".join(lines), legal, min(legal))
