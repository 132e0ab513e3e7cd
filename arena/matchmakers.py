"""Who plays whom, in training and for ratings."""

from collections import Counter
from typing import NamedTuple, Protocol

import numpy as np

from arena.ratings import Ratings
from arena.settings import MatchmakerSettings
from games.common.errors import UsageError


class Entrant(NamedTuple):
    key: str | None = None  # in the pool; None is the latest policy
    deterministic: bool = False  # it plays its likeliest action


LATEST = Entrant()


class Pairing(NamedTuple):
    seats: tuple[Entrant, ...]
    for_rating: bool  # or for training


class Matchmaker(Protocol):
    ratings: Ratings  # by an entrant's key
    draws: int  # so many matches stand for all of an update's traversals

    def for_training(self, seat: int, draw: float) -> Pairing:
        """A match with the latest policy in this seat, chosen by a draw in [0, 1)."""

    def for_rating(self) -> list[Pairing]:
        """The matches that rate the latest policy, each to be played from every seat."""


class SelfPlay:
    draws = 1

    def __init__(self, players: int) -> None:
        self.ratings = Ratings()
        self._players = players

    def for_training(self, seat: int, draw: float) -> Pairing:
        return Pairing(tuple(self._seats(seat, LATEST)), for_rating=False)

    def for_rating(self) -> list[Pairing]:
        return []

    def _seats(self, seat: int, others: Entrant) -> list[Entrant]:
        return [LATEST if one == seat else others for one in range(self._players)]


class Solo(SelfPlay):
    def __init__(self, players: int) -> None:
        if players > 1:
            raise UsageError(f"matchmaker=solo is for games of one player, and this has {players}")
        super().__init__(players)


class AgainstPretrained(SelfPlay):
    """One opponent from the pool takes all other seats that no entry has to itself."""

    draws = 256

    def __init__(self, players: int, settings: MatchmakerSettings) -> None:
        if players == 1:
            raise UsageError("a game of one player has no seat for matchmaker.pool")
        super().__init__(players)
        self._rated = [Entrant(entry.key) for entry in settings.pool if entry.eval]
        self._seated = {entry.seat: entry for entry in settings.pool if entry.seat is not None}
        drawn = [entry for entry in settings.pool if entry.seat is None]
        total, chances = sum(entry.prob for entry in drawn), {LATEST: settings.self_play}
        for entry in drawn:
            share = (1 - settings.self_play) * entry.prob / total
            chances[Entrant(entry.key, True)] = share * entry.p_deterministic_training
            chances[Entrant(entry.key, False)] = share * (1 - entry.p_deterministic_training)
        self._drawn = [entrant for entrant, chance in chances.items() if chance]
        self._edges = np.cumsum([chances[entrant] for entrant in self._drawn])[:-1]

    def for_training(self, seat: int, draw: float) -> Pairing:
        opponent = self._drawn[self._edges.searchsorted(draw, side="right")]
        seats = self._seats(seat, opponent)
        for own, entry in self._seated.items():
            if own != seat and opponent != LATEST:
                # The draw's later digits are as good as a new one.
                deterministic = draw * 1000 * (own + 1) % 1 < entry.p_deterministic_training
                seats[own] = Entrant(entry.key, deterministic)
        return Pairing(tuple(seats), for_rating=False)

    def for_rating(self) -> list[Pairing]:
        return [Pairing(tuple(self._seats(0, one)), for_rating=True) for one in self._rated]


def make_matchmaker(settings: MatchmakerSettings, players: int) -> Matchmaker:
    if max([0, *settings.seats, *(entry.seat or 0 for entry in settings.pool)]) >= players:
        raise UsageError(f"the matchmaker's seats must be from 0 to {players - 1}")
    if settings.name == "pretrained":
        return AgainstPretrained(players, settings)
    return Solo(players) if settings.name == "solo" else SelfPlay(players)


def training_matches(
    matchmaker: Matchmaker, seat: int, traversals: int, offset: float
) -> Counter[tuple[Entrant, ...]]:
    """How many of the traversals each seating gets. Draws spread evenly from `offset`."""
    matches: Counter[tuple[Entrant, ...]] = Counter()
    draws = min(traversals, matchmaker.draws)
    for index in range(draws):
        share = (index + 1) * traversals // draws - index * traversals // draws
        matches[matchmaker.for_training(seat, (index / draws + offset) % 1).seats] += share
    return matches
