"""One hand of Kuhn or Leduc in words."""

from collections.abc import Sequence

from games.episode import Episode
from games.poker.small import kernels
from games.poker.small.game import SmallPoker


class SmallPokerEpisode(Episode):
    game: SmallPoker

    def view(self) -> str:
        state, names = self.states[0], self.game.rank_names
        board = f"   board {names[state[kernels.BOARD]]}" if state[kernels.ROUND] else ""
        pot = state[kernels.CARDS + self.game.players :].sum()
        return f"card {names[state[kernels.CARDS + self.seat]]}{board}   pot {pot}"

    def announce(self, action: int) -> str:
        return self.options()[action]

    def ending(self, names: Sequence[str]) -> list[str]:
        state, ranks = self.states[0], self.game.rank_names
        live = [seat for seat in range(self.game.players) if not state[kernels.FOLDED] >> seat & 1]
        shown = [f"{names[seat]}: {ranks[state[kernels.CARDS + seat]]}" for seat in live]
        return ["Showdown", *shown] if len(live) > 1 else []
