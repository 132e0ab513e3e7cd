"""The `RealPlayer` interface, and how any poker policy becomes one by translating bets."""

from abc import ABC, abstractmethod
from functools import lru_cache, partial

import numpy as np

from cfr.poker.range_policy import RangePlayer, by_ranges
from cfr.poker.sure_calls import with_sure_calls
from cfr.poker.walks.deals import card_words
from cfr.policies.policy import Policy
from games.common.errors import UsageError
from games.game import Floats, Indices
from games.poker.engine.betting import CALL
from games.poker.real.hand import Board, RealHand, by_round
from games.poker.real.lines import Line
from games.poker.real.translation import translate

_BOARDS_KEPT, _DECISIONS_KEPT = 32, 1024


class RealPlayer(ABC):
    """Arrays have a column for each of the seat's H holdings, of 0 if the board rules it out."""

    @abstractmethod
    def strategy(self, real: RealHand, board: Board) -> Floats:
        """[A, H] over the hand's offers. Its rules must have the menu of the player's game."""

    @abstractmethod
    def reach(self, real: RealHand, seat: int, board: Board) -> Floats:
        """[H] the chance that the seat's own actions lead here, if it plays as this one does."""


class Translator(RealPlayer):
    def __init__(self, policy: Policy) -> None:
        self.policy = by_ranges(policy)
        self._game = self.policy.game
        self._translated = lru_cache(_DECISIONS_KEPT)(partial(translate, self._game.rules))
        self._holding = lru_cache(_BOARDS_KEPT)(self._hold)
        self._played = lru_cache(_DECISIONS_KEPT)(self._ask)

    def strategy(self, real: RealHand, board: Board) -> Floats:
        holdings, played = self._game.ranges[real.seat].holdings, self.as_stored(real, board)
        return with_sure_calls(played, real, board, holdings, self._game.deck)

    def as_stored(self, real: RealHand, board: Board) -> Floats:
        """Each line counts by its chance, and by how often the hand's own play leads there."""
        lines = (translation := self._translated(real)).lines
        weights = np.array([[line.chance] for line in lines], np.float32)
        if len(lines) > 1:
            arrived = weights * [self._reach(line, real.seat, board) for line in lines]
            weights = np.where(arrived.any(axis=0), arrived, weights)
        holdings = self._game.ranges[real.seat].holdings
        strategy = np.zeros((self._game.actions, len(holdings)), np.float32)
        for line, share in zip(lines, weights / weights.sum(axis=0), strict=True):
            played = self._played(line.actions, real.seat, board)
            for action, offered in line.real_actions(real).items():
                strategy[offered] += share * played[action]
        return with_calls(strategy, translation.just_calls)

    def is_close(self, real: RealHand) -> bool:
        try:
            return self._translated(real).is_close(real)
        except UsageError:  # its tree has no betting there
            return False

    def reach(self, real: RealHand, seat: int, board: Board) -> Floats:
        lines = self._translated(real).all_lines
        reaches = [self._reach(line, seat, board) for line in lines]
        return np.average(reaches, axis=0, weights=[line.chance for line in lines])

    def _reach(self, line: Line, seat: int, board: Board) -> Floats:
        reach = (self._game.ranges[seat].holdings & sum(board) == 0).astype(np.float32)
        for place, (node, action) in enumerate(zip(line.node.earlier, line.actions, strict=True)):
            if node.seat == seat:
                reach *= self._played(line.actions[:place], seat, board[: node.round])[action]
        return reach

    def _ask(self, actions: tuple[int, ...], seat: int, board: Board) -> Floats:
        game, (possible, player) = self._game, self._holding(seat, board)
        played = np.zeros((game.actions, len(game.ranges[seat].holdings)), np.float32)
        played[:, possible] = player(game.decision_key(actions)[0], np.arange(len(possible))).T
        return played

    def _hold(self, seat: int, board: Board) -> tuple[Indices, RangePlayer]:
        holdings = self._game.ranges[seat].holdings
        possible = np.flatnonzero(holdings & sum(board) == 0)
        dealt = by_round(board, int(self._game.rules["first_board"]))
        words = card_words(dealt[None], holdings[None, possible], len(board))
        return possible, self.policy.holding(words[0])


def with_calls(played: Floats, share: float) -> Floats:
    """[A, H] where so much of each hand's play is a call."""
    mixed = played * np.float32(1 - share)
    mixed[CALL] += share * played.sum(axis=0)
    return mixed
