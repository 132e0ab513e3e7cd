"""Duplicate matches: every deal is played once with each player in each seat."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from cfr.evaluators.estimate import Estimate
from cfr.policies.play import play_episodes
from cfr.policies.policy import Policy
from games.game import Doubles, Game, Indices, with_less_luck

RUNOUTS = 1000  # all there are after an all-in on the flop, and a sample before it
_DEALS_A_CHUNK = 50_000  # large, as `single` pays for each of its networks once a chunk


class Match(NamedTuple):
    winnings: list[Estimate]  # by player, for one seat in one hand, in the game's unit
    hands: int


class Schedule(ABC):
    """A match in parts, which any thread or process can play."""

    parts: int

    @abstractmethod
    def play(self, part: int) -> Doubles: ...

    @abstractmethod
    def result(self, played: Iterable[Doubles]) -> Match:
        """From all parts, in order."""


def turns_of(game: Game) -> int:
    """How many seatings play each deal."""
    return 1 if game.fixed_seats else game.players


def lineup_of(game: Game, players: int) -> Indices:
    """[P] who sits where at first. The last player also takes the seats that are left."""
    return np.minimum(np.arange(game.players), players - 1)


class HandByHand(Schedule):
    """A part is a chunk of deals in one seating."""

    def __init__(self, players: Sequence[Policy], hands: int, seed: int) -> None:
        self._players, self._seed, self._game = players, seed, players[0].game
        limits = (player.batch_limit or _DEALS_A_CHUNK for player in players)
        self._chunk = self._game.batch_limit or min(limits)
        self._lineup, self._turns = lineup_of(self._game, len(players)), turns_of(self._game)
        self._deals = max(2, math.ceil(hands / self._turns))
        self.parts = math.ceil(self._deals / self._chunk) * self._turns

    def play(self, part: int) -> Doubles:
        """[deals, P] returns by place in the lineup, which sits some seats further on."""
        chunk, turn = divmod(part, self._turns)
        seated = [self._players[place] for place in np.roll(self._lineup, turn)]
        deals = min(self._chunk, self._deals - chunk * self._chunk)
        game, rng = with_less_luck(self._game, RUNOUTS), np.random.default_rng([self._seed, chunk])
        return np.roll(play_episodes(game, seated, deals, rng), -turn, axis=1)

    def result(self, played: Iterable[Doubles]) -> Match:
        by_deal, lineup = np.zeros((self._deals, len(self._players))), self._lineup
        shares = np.eye(len(self._players))[lineup] / np.bincount(lineup) / self._turns
        for part, returns in enumerate(played):
            by_deal[part // self._turns * self._chunk :][: len(returns)] += returns @ shares
        winnings = [Estimate.of(column * self._game.unit.per_payoff) for column in by_deal.T]
        return Match(winnings, self._deals * self._turns)
