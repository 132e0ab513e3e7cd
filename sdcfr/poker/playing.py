"""`sdcfr play` in poker with blinds: bets of any size, and hands that are saved as PHH."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path

import numpy as np

from arena.episodes import Reader
from cfr.poker.search.answers import answer_at_table
from games.common.errors import UsageError
from games.episode import Episode
from games.game import Doubles
from games.poker.episode import PokerEpisode, hand_history, require_recordable
from games.poker.notation.moves import total_of
from games.poker.notation.spot_words import read_words
from sdcfr.outputs import require_new_file, write_to_first_free
from sdcfr.terminal.playing import TerminalGame


class TerminalPoker(TerminalGame[PokerEpisode]):
    _folder: Path | None = None

    def _bet(self, typed: str, episode: PokerEpisode) -> None:
        """A move as a query takes it, such as raise 3bb."""
        moves = []
        with suppress(UsageError):
            moves = read_words(typed).moves
        if len(moves) != 1:
            return super()._bet(typed, episode)
        # A reader's scenes are made from keys, and a game of all-ins has no later rounds.
        on_menu = isinstance(self._policy, Reader) or not episode.game.rules["sizes"]
        episode.bet(total_of(episode.real, moves[0], on_menu, episode.game.scale))

    def _answer(
        self, episode: PokerEpisode, usual: Callable[[Episode], None], rng: np.random.Generator
    ) -> None:
        if isinstance(self._policy, Reader):
            return usual(episode)
        strategy = self._strategy(episode)
        episode.take(int(rng.choice(len(strategy), p=strategy)))

    def _strategy(self, episode: PokerEpisode) -> Doubles:
        if isinstance(self._policy, Reader):
            return super()._strategy(episode)
        return answer_at_table(self._policy, episode.situation())[0].overall

    def _begin_saving(self, folder: str) -> None:
        require_recordable(self._game)
        self._folder = Path(os.path.expanduser(folder))
        require_new_file(next(_free_files(self._folder)), overwrite=False)

    def _save(self, episode: PokerEpisode, names: Sequence[str]) -> None:
        if self._folder:
            players = ["you" if name == "you" else f"{self._name} ({name})" for name in names]
            content = hand_history(episode, players, self._hands).encode()
            file = write_to_first_free(_free_files(self._folder), content)
            print(f"Saved as {file}")


def _free_files(folder: Path) -> Iterator[Path]:
    files = (folder / f"{number:05d}.phh" for number in count(1))
    return (file for file in files if not os.path.lexists(file))
