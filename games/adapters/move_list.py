"""Reading a list of moves, chance's included, in a game that is backed by `Rules`."""

import re
from collections.abc import Mapping
from typing import Any

from games.adapters.rules import CHANCE, OVER, Rules
from games.common.errors import UsageError

_LISTED = 20
_GAP = " \t\r\n,;"


def read_moves(rules: Rules, text: str) -> tuple[list[Any], Any]:
    """The moves, and the state that they lead to. Chance may be left out where it has no choice."""
    state, moves = rules.root(), list[Any]()
    while (turn := rules.turn(state)) != OVER:
        options = {move: rules.move_name(state, move) for move in rules.moves(state)}
        text = text.strip(_GAP)
        if turn == CHANCE and len(options) == 1:
            (move,) = options
        elif not text and turn != CHANCE:
            return moves, state
        else:
            whose = "chance's" if turn == CHANCE else f"seat {turn}'s"
            move, text = next_move(text, options, f"move {len(moves) + 1} is {whose}")
        moves.append(move)
        state = rules.after(state, move)
    raise UsageError(f"the game is over after {len(moves)} moves")


def next_move(text: str, options: Mapping[Any, str], what: str) -> tuple[Any, str]:
    """The move that the text begins with, by its longest name or as #NUMBER, and the rest."""
    numbered = [(move, f"#{move}") for move in options if isinstance(move, int)]
    named = sorted(options.items(), key=lambda option: -len(option[1]))
    bare = [(move, name[1:]) for move, name in numbered if not _are_numbers(options)]
    for flags in (0, re.IGNORECASE):
        for move, name in (*named, *numbered, *bare):
            words = r"[\s_]*".join(map(re.escape, name.replace("_", " ").split()))
            if words and (found := re.match(rf"{words}(?![^{_GAP}])", text, flags)):
                return move, text[found.end() :]
    names = list(options.values())
    listed = ", ".join(names[:_LISTED]) + ", ..." * (len(names) > _LISTED)
    given = (
        f"{re.split('[,;]', text)[0][:60]!r} is not among its moves" if text else "it is missing"
    )
    raise UsageError(f"{what}, and {given}: {listed}")


def _are_numbers(options: Mapping[Any, str]) -> bool:
    """A bare number is then a name, and never a move's id."""
    return any(name.isdecimal() for name in options.values())
