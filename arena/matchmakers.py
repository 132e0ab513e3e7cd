"""Who plays whom, in training and for ratings."""

from collections import Counter
from typing import NamedTuple, Protocol

import numpy as np

from arena.ratings import Rating, Ratings
from arena.settings import MatchmakerSettings
from games.errors import UsageError

_DRAWS = 256  # matches that stand for all of an update's traversals


class Entrant(NamedTuple):
    key: str | None = None  # in the pool; None is the latest policy
    deterministic: bool = False  # it plays its likeliest action


LATEST = Entrant()


class Pairing(NamedTuple):
    seats: tuple[Entrant, ...]
    ratings: tuple[Rating, ...]  # by seat
    for_rating: bool  # or for training


class Matchmaker(Protocol):
    ratings: Ratings  # by an entrant's key

    def for_training(self, seat: int, draw: float) -> Pairing:
        """A match with the latest policy in this seat, chosen by a draw in [0, 1)."""

    def for_rating(self) -> list[Pairing]:
        """The matches that rate the latest policy, each to be played from every seat."""


class SelfPlay:
    def __init__(self, players: int) -> None:
        self.ratings = Ratings()
        self._players = players

    def for_training(self, seat: int, draw: float) -> Pairing:
        return self._pairing(seat, LATEST, for_rating=False)

    def for_rating(self) -> list[Pairing]:
        return []

    def _pairing(self, seat: int, others: Entrant, for_rating: bool) -> Pairing:
        seats = tuple(LATEST if one == seat else others for one in range(self._players))
        return Pairing(seats, tuple(self.ratings[one.key] for one in seats), for_rating)


class Solo(SelfPlay):
    def __init__(self, players: int) -> None:
        if players > 1:
            raise UsageError(f"matchmaker=solo is for games of one player, and this has {players}")
        super().__init__(players)


class AgainstPretrained(SelfPlay):
    """One opponent from the pool takes all the other seats."""

    def __init__(self, players: int, settings: MatchmakerSettings) -> None:
        if players == 1:
            raise UsageError("a game of one player has no seat for matchmaker.pool")
        super().__init__(players)
        self._rated = [Entrant(entry.key) for entry in settings.pool if entry.eval]
        total, chances = sum(entry.prob for entry in settings.pool), {LATEST: settings.self_play}
        for entry in settings.pool:
            share = (1 - settings.self_play) * entry.prob / total
            chances[Entrant(entry.key, True)] = share * entry.p_deterministic_training
            chances[Entrant(entry.key, False)] = share * (1 - entry.p_deterministic_training)
        self._drawn = [entrant for entrant, chance in chances.items() if chance]
        self._edges = np.cumsum([chances[entrant] for entrant in self._drawn])[:-1]

    def for_training(self, seat: int, draw: float) -> Pairing:
        opponent = self._drawn[self._edges.searchsorted(draw, side="right")]
        return self._pairing(seat, opponent, for_rating=False)

    def for_rating(self) -> list[Pairing]:
        return [self._pairing(0, opponent, for_rating=True) for opponent in self._rated]


def make_matchmaker(settings: MatchmakerSettings, players: int) -> Matchmaker:
    if max(settings.seats, default=0) >= players:
        raise UsageError(f"matchmaker.seats must be from 0 to {players - 1}")
    if settings.name == "pretrained":
        return AgainstPretrained(players, settings)
    return Solo(players) if settings.name == "solo" else SelfPlay(players)


def training_matches(
    matchmaker: Matchmaker, seat: int, traversals: int, rng: np.random.Generator
) -> Counter[tuple[Entrant, ...]]:
    """How many of the traversals each seating gets. The draws are spread evenly."""
    matches: Counter[tuple[Entrant, ...]] = Counter()
    draws, offset = min(traversals, _DRAWS), rng.random()
    for index in range(draws):
        share = (index + 1) * traversals // draws - index * traversals // draws
        matches[matchmaker.for_training(seat, (index / draws + offset) % 1).seats] += share
    return matches
