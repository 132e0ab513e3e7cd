"""`sdcfr play`: a person at the terminal against any player."""

import re
from collections.abc import Callable, Sequence
from typing import Any, Generic, TypeVar, cast

import numpy as np
from pydantic import Field

from arena.episodes import mover, new_episode
from cfr.evaluators.duplicate import turns_of
from cfr.policies.policy import Policy
from games.common.errors import UsageError
from games.common.settings import Settings, Whole
from games.episode import Episode
from games.game import Doubles
from games.registry import for_family
from sdcfr.terminal.result_text import counted

Followed = TypeVar("Followed", bound=Episode)
_BY_FAMILY = {"poker": "sdcfr.poker.playing:TerminalPoker"}
_HELP = "Type a move, the start of one, or its place in the list. Also: hint, quit."
_SYNONYMS = {"x": "check", "call": "check", "limp": "call"}
_SYNONYMS |= {"raise": "bet", "r": "bet", "bet": "raise", "b": "raise"}
_SYNONYMS |= dict.fromkeys(("allin", "shove", "push", "jam"), "all-in")


class PlayOptions(Settings):
    hands: Whole | None = Field(default=None, ge=1)
    seat: Whole | None = Field(default=None, ge=0)
    seed: Whole | None = Field(default=None, ge=0)


class _Quit(Exception):
    pass


class TerminalGame(Generic[Followed]):
    """The player takes all other seats, and gives the hints."""

    def __init__(self, policy: Policy, name: str, seed: int | None, save: str | None) -> None:
        self._policy, self._name, self._game = policy, name, policy.game
        self._rng = np.random.default_rng(seed)
        self._hands, self._score = 0, 0.0
        if save is not None:
            self._begin_saving(save)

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
        episode = cast(Followed, new_episode(self._game, deal))
        answer = mover(self._policy, choices)
        names = ["you" if seat == own else f"seat {seat}" for seat in range(self._game.players)]
        print(f"\nHand {self._hands + 1}, in seat {own}")
        while not episode.done:
            seat, before = episode.seat, episode.returns[own]
            if seat == own:
                self._ask(episode)
            else:
                self._answer(episode, answer, choices)
                if episode.announcement:
                    print(f"  {names[seat]}: {episode.announcement}")
            if not episode.done and (earned := episode.returns[own] - before):
                print(f"  you earn {earned:+,.10g}")
        self._hands, self._score = self._hands + 1, self._score + episode.returns[own]
        for line in episode.ending(names):
            print(f"  {line}")
        print(f"Result: {episode.returns[own]:+,.6g}. Score: {self._standing()}")
        self._save(episode, names)

    def _ask(self, episode: Followed) -> None:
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

    def _bet(self, typed: str, episode: Followed) -> None:
        """Make a move that is not on the list."""
        raise UsageError("type one of the list, or hint, or quit")

    def _answer(
        self, episode: Followed, usual: Callable[[Episode], None], rng: np.random.Generator
    ) -> None:
        usual(episode)

    def _strategy(self, episode: Followed) -> Doubles:
        return self._policy.at_last(episode.infoset_path())

    def _begin_saving(self, folder: str) -> None:
        raise UsageError(
            "PHH files hold hands of Texas hold'em, and the format has no variant for this game"
        )

    def _save(self, episode: Followed, names: Sequence[str]) -> None:
        pass

    def _hint(self, episode: Followed) -> str:
        try:
            strategy = self._strategy(episode)
        except UsageError as error:
            return f"No hint: {error}"
        shares = (f"{label} {strategy[action]:.0%}" for action, label in episode.options().items())
        return f"Hint: {', '.join(shares)}"

    def _standing(self) -> str:
        unit, hands = self._game.unit, counted(self._hands, "hand")
        if not self._hands or unit.name == "payoff":
            return f"{self._score:+,.10g} in {hands}"
        rate = self._score / self._hands * unit.per_payoff
        places = 2 * (unit.name == "chips")  # they may be blinds or money
        return f"{self._score:+,.10g} in {hands} ({rate:+,.{places}f} {unit.name})"


def terminal_game(
    policy: Policy, name: str, seed: int | None, save: str | None
) -> TerminalGame[Any]:
    return (for_family(_BY_FAMILY, policy.game) or TerminalGame)(policy, name, seed, save)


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


def _begins(word: str, part: str) -> bool:
    return word == part if part[0].isdecimal() else word.startswith(part)


def _words(text: str) -> list[str]:
    without_commas = re.sub(r"(?<=\d),(?=\d{3})", "", text.lower())
    return re.findall(r"[0-9]*\.?[0-9]+%?|all-in|[^\W\d_]+", without_commas) or [text]
