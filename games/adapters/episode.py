"""Episodes, scenes and lists of moves in adapted games, whose own states name their moves."""

import re
from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np

from games.adapters.flat import Flat
from games.adapters.rules import CHANCE, NO_DECISION, OVER, Ruled, Rules, name_hash
from games.capabilities import Scene, plain_scene
from games.common.errors import UsageError
from games.episode import Episode
from games.game import Keys

_LISTED = 20
_GAP = " \t\r\n,;"


def ruled_scene(rules: Rules, state: object) -> Scene:
    options = {move: rules.move_name(state, move) for move in rules.legal(state)}
    return plain_scene(f"You are player {rules.turn(state)}.\n{rules.view(state)}", options)


class RuledEpisode(Episode):
    """On the rules' own states, which name moves better than a batch can."""

    game: Ruled

    @property
    def key(self) -> Keys:
        return self.game.key_of(self._state)

    def scene(self) -> Scene:
        return ruled_scene(self.game.rules, self._state)

    def view(self) -> str:
        return self.game.rules.view(self._state)

    def _begin(self) -> None:
        self._settle(self.game.rules.root())

    def _step(self, action: int) -> None:
        self._settle(self.game.rules.after(self._state, action))

    def _settle(self, state: object) -> None:
        rules = self.game.rules
        while rules.turn(state) == CHANCE:
            outcomes, chances = zip(*rules.chances(state), strict=True)
            drawn = self._rng.choice(len(outcomes), p=np.array(chances) / sum(chances))
            state = rules.after(state, outcomes[drawn])
        self._state, self.done = state, rules.turn(state) == OVER
        self.returns = np.array(rules.payoffs(state), np.float64)


@cache
def scenes_by_key(game: Flat) -> dict[bytes, Scene]:
    rules, waiting = game.rules, [game.rules.root()]
    scenes = {name_hash(0, NO_DECISION): plain_scene(NO_DECISION, {0: game.action_names[0]})}
    while waiting:
        if (turn := rules.turn(state := waiting.pop())) == OVER:
            continue
        if turn >= 0 and (key := name_hash(turn, rules.information(state))) not in scenes:
            scenes[key] = ruled_scene(rules, state)
        waiting += [rules.after(state, move) for move in rules.moves(state)]
    return scenes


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
    written = re.split("[,;]", text)[0][:60]
    given = f"{written!r} is not among its moves" if text else "it is missing"
    raise UsageError(f"{what}, and {given}: {listed}")


def _are_numbers(options: Mapping[Any, str]) -> bool:
    """A bare number is then a name, and never a move's id."""
    return any(name.isdecimal() for name in options.values())
