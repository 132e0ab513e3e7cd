"""`sdcfr play`: a person at the terminal against any player."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path

import numpy as np
from pydantic import Field

from arena.episodes import new_episode
from arena.reader import Reader, mover
from cfr.evaluators.duplicate import turns_of
from cfr.poker.search.answers import answer_at_table
from cfr.policies.policy import Policy
from games.common.errors import UsageError
from games.common.settings import Settings, Whole
from games.episode import Episode
from games.game import Doubles
from games.poker.episode import PokerEpisode
from games.poker.hand_history import hand_history, require_recordable
from games.poker.notation.moves import total_of
from games.poker.notation.spot_words import read_words
from sdcfr.outputs import require_new_file, write_output

_HELP = "Type a move, the start of one, or its place in the list. Also: hint, quit."
_SYNONYMS = {"x": "check", "call": "check", "raise": "bet", "bet": "raise", "limp": "call"}
_SYNONYMS |= {
    "r": "bet",
    "b": "raise",
    "allin": "all-in",
    "shove": "all-in",
    "push": "all-in",
    "jam": "all-in",
}


class Options(Settings):
    hands: Whole | None = Field(default=None, ge=1)
    seat: Whole | None = Field(default=None, ge=0)
    seed: Whole | None = Field(default=None, ge=0)


class _Quit(Exception):
    pass


class TerminalGame:
    """The player takes all other seats, and gives the hints."""

    def __init__(self, policy: Policy, name: str, seed: int | None, save: str | None) -> None:
        self._policy, self._name, self._game = policy, name, policy.game
        self._rng = np.random.default_rng(seed)
        self._folder = None if save is None else Path(os.path.expanduser(save))
        self._hands, self._score = 0, 0.0
        if self._folder:
            require_recordable(self._game)
            require_new_file(self._next_file(), overwrite=False)

    def play(self, hands: int | None, seat: int | None) -> None:
        """Without a seat, the person moves one on after each hand."""
        if seat is not None and seat >= self._game.players:
            raise UsageError(f"this game's seats are 0 to {self._game.players - 1}, not {seat}")
        print(_HELP)
        try:
            while self._hands != hands:
                self._play_one(self._hands % turns_of(self._game) if seat is None else seat)
        except _Quit:
            pass
        finally:
            print(f"\nFinal score: {self._standing()}")

    def _play_one(self, own: int) -> None:
        # Apart, so that a seed gives the same deals whatever is played.
        deal, choices = self._rng.spawn(2)
        episode, answer = new_episode(self._game, deal), mover(self._policy, choices)
        names = ["you" if seat == own else f"seat {seat}" for seat in range(self._game.players)]
        print(f"\nHand {self._hands + 1}, in seat {own}")
        while not episode.done:
            seat, before = episode.seat, episode.returns[own]
            if seat == own:
                self._ask(episode)
            else:
                if _has_left_menu(episode):
                    strategy = self._strategy(episode)
                    episode.take(int(choices.choice(len(strategy), p=strategy)))
                else:
                    answer(episode)
                if episode.announcement:
                    print(f"  {names[seat]}: {episode.announcement}")
            if not episode.done and (earned := episode.returns[own] - before):
                print(f"  you earn {earned:+,.10g}")
        self._hands, self._score = self._hands + 1, self._score + episode.returns[own]
        for line in episode.ending(names):
            print(f"  {line}")
        print(f"Result: {episode.returns[own]:+,.6g}. Score: {self._standing()}")
        if self._folder and isinstance(episode, PokerEpisode):
            players = ["you" if name == "you" else f"{self._name} ({name})" for name in names]
            write_output(
                file := self._next_file(), hand_history(episode, players, self._hands).encode()
            )
            print(f"Saved as {file}")

    def _ask(self, episode: Episode) -> None:
        """And make the move."""
        options = episode.options()
        print(episode.view().rstrip())
        numbered = not any(label.isdecimal() for label in options.values())
        labels = [f"[{place}] " * numbered + one for place, one in enumerate(options.values(), 1)]
        while True:
            try:
                typed = " ".join(input("  ".join(labels) + " > ").lower().split())
            except EOFError:
                raise _Quit from None
            exact = [action for action, label in options.items() if label.lower() == typed]
            if not exact and typed in ("q", "quit", "exit"):
                raise _Quit
            if not exact and typed in ("?", "h", "hint"):
                print(self._hint(episode))
            elif len(found := exact or _meant(typed, options, numbered)) == 1:
                return episode.take(found[0])
            elif found:
                print(f"That could be {' or '.join(options[action] for action in found)}.")
            else:
                try:
                    return self._bet(typed, episode)
                except UsageError as error:
                    print(f"{typed!r} is no move here: {error}.")

    def _bet(self, typed: str, episode: Episode) -> None:
        """A move as a query takes it, such as raise 3bb."""
        moves = []
        with suppress(UsageError):
            moves = read_words(typed).moves
        if not isinstance(episode, PokerEpisode) or len(moves) != 1:
            raise UsageError("type one of the list, or hint, or quit")
        # A reader's scenes are made from keys, and a game of all-ins has no later rounds.
        on_menu = isinstance(self._policy, Reader) or not episode.game.rules["sizes"]
        episode.bet(total_of(episode.real, moves[0], on_menu))

    def _strategy(self, episode: Episode) -> Doubles:
        if isinstance(episode, PokerEpisode) and _has_left_menu(episode):
            return answer_at_table(self._policy, episode.situation())[0].overall
        return self._policy.at_last(episode.infoset_path())

    def _hint(self, episode: Episode) -> str:
        try:
            strategy = self._strategy(episode)
        except UsageError as error:
            return f"No hint: {error}"
        shares = (f"{label} {strategy[action]:.0%}" for action, label in episode.options().items())
        return f"Hint: {', '.join(shares)}"

    def _standing(self) -> str:
        unit, hands = self._game.unit, f"{self._hands:,} hand{'' if self._hands == 1 else 's'}"
        if not self._hands or unit.name == "payoff":
            return f"{self._score:+,.10g} in {hands}"
        rate = self._score / self._hands * unit.per_payoff
        return f"{self._score:+,.10g} in {hands} ({rate:+,.0f} {unit.name})"

    def _next_file(self) -> Path:
        assert self._folder
        files = (self._folder / f"{number:05d}.phh" for number in count(1))
        return next(file for file in files if not file.exists())


def _meant(typed: str, options: dict[int, str], numbered: bool) -> Sequence[int]:
    if numbered and typed in map(str, range(1, len(options) + 1)):
        return [list(options)[int(typed) - 1]]
    first, *rest = _words(typed.replace("all in", "all-in"))
    for start in (first, _SYNONYMS.get(first)):
        found = [
            action
            for action, (head, *tail) in zip(options, map(_words, options.values()), strict=True)
            if start
            and (head == start if start[0].isdecimal() else head.startswith(start))
            and all(any(_begins(word, part) for word in tail) for part in rest)
        ]
        if found:
            return found
    return []


def _has_left_menu(episode: Episode) -> bool:
    return isinstance(episode, PokerEpisode) and not episode.is_on_menu


def _begins(word: str, part: str) -> bool:
    return word == part if part.isdecimal() else word.startswith(part)


def _words(text: str) -> list[str]:
    return re.findall(
        r"[0-9]+|all-in|[^\W\d_]+", re.sub(r"(?<=\d),(?=\d{3})", "", text.lower())
    ) or [text]
