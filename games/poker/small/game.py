"""The family's engine, with its spots and hands in words, and the bridge to OpenSpiel."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from games.capabilities import Narrated, OpenSpielTwin, Scene
from games.common.errors import UsageError
from games.episode import Episode
from games.game import Keys, States
from games.poker.questions import Question, Ranged
from games.poker.small import kernels
from games.poker.small.engine import Engine
from games.poker.small.spots import SmallSpot, describe, rules_text, scene


class SmallPoker(Engine, Ranged, Narrated, OpenSpielTwin):
    family = "small_poker"

    def describe(self, keys: Keys) -> list[str]:
        return [describe(self, int(key)) for key in keys[:, 0]]

    def parse(self, spots: Sequence[str]) -> Keys:
        return np.array([SmallSpot(self, spot).key() for spot in spots], np.uint64).reshape(-1, 1)

    def ask(self, spot: str) -> Question:
        return SmallSpot(self, spot).question()

    def continuations(self, spot: str, board: str | None) -> dict[str, str]:
        return SmallSpot(self, spot).continuations()

    def rules_text(self) -> str:
        return rules_text(self)

    def scene(self, key: Keys) -> Scene:
        return scene(self, key)

    def openspiel_name(self) -> str:
        if self._rounds == 1:
            return f"kuhn_poker(players={self.players})"
        if self.rules.ranks == self.players + 1 and self.rules.cap == 2:
            return f"leduc_poker(players={self.players})"
        raise UsageError("OpenSpiel has Leduc only with cap 2 and one rank more than players")

    def from_openspiel(self, state: Any) -> tuple[Keys, dict[int, int]]:
        history = state.full_history()
        ranks = [move.action // self.rules.suits for move in history if move.player < 0]
        moves = [move.action for move in history if move.player >= 0]
        ours = self.deal_one(ranks[state.current_player()], [*ranks, -1][self.players])
        for move in moves:
            ours = self.bet(ours, np.array([self._openspiel_actions(ours)[move]])).states
        return self.keys(ours), self._openspiel_actions(ours)

    def _openspiel_actions(self, state: States) -> dict[int, int]:
        legal = np.flatnonzero(self.legal(self.keys(state))[0]).tolist()
        # OpenSpiel's Kuhn has only "pass" and "bet", whose meaning depends on the spot.
        return dict(enumerate(legal)) if self._rounds == 1 else {move: move for move in legal}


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
