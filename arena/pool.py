"""The fixed opponents that a run trains against, and who plays whom."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

import numpy as np

from arena.settings import MatchmakerSettings
from cfr.policies.bots import make_bot
from cfr.policies.policy import Policy, Profile, TrainingMatch, by_seat
from cfr.policies.policy_file import PolicyFile, StoredPolicy
from cfr.policies.table import tabulated
from games.common.code_file import CodeFile
from games.common.errors import UsageError
from games.game import Game, unreported
from games.registry import EnvBuilder

_DRAWS = 256  # so many matches stand for all of an update's traversals


@dataclass(frozen=True)
class Opponent:
    """A player that travels whole, so that workers need no copy of its files."""

    env: EnvBuilder
    source: str | bytes = field(repr=False)  # a bot's name, or a policy file
    own_networks: Sequence[CodeFile] = ()

    def __call__(self) -> Policy:
        if isinstance(self.source, str):
            return make_bot(self.env.build(), self.source)
        file = PolicyFile(self.source, "an opponent")
        stored = StoredPolicy(
            file, file.policies[0], file.iteration, "an opponent", self.own_networks
        )
        return stored.load(self.env.build(), unreported)


@dataclass(frozen=True)
class Pool:
    settings: MatchmakerSettings = MatchmakerSettings()  # noqa: RUF009 - it is frozen
    opponents: Mapping[str, Callable[[], Policy]] = field(default_factory=dict)  # by key

    @property
    def rated(self) -> list[str]:
        """The keys of those that a checkpoint is rated against."""
        return [entry.key for entry in self.settings.pool if entry.eval]

    def load(self) -> dict[str, Policy]:
        return {key: tabulated(load()) for key, load in self.opponents.items()}


SELF_PLAY = Pool()


class Entrant(NamedTuple):
    key: str | None = None  # in the pool; None is the latest policy
    deterministic: bool = False  # it plays its likeliest action


LATEST = Entrant()


def require_suitable(settings: MatchmakerSettings, players: int) -> None:
    if max([0, *settings.seats, *(entry.seat or 0 for entry in settings.pool)]) >= players:
        raise UsageError(f"the matchmaker's seats must be from 0 to {players - 1}")
    if settings.name == "solo" and players > 1:
        raise UsageError(f"matchmaker=solo is for games of one player, and this has {players}")
    if settings.pool and players == 1:
        raise UsageError("a game of one player has no seat for matchmaker.pool")


class Matchmaker:
    """One opponent from the pool takes all other seats that no entry has to itself."""

    def __init__(self, settings: MatchmakerSettings, players: int) -> None:
        self._players = players
        self._seated = {entry.seat: entry for entry in settings.pool if entry.seat is not None}
        drawn = [entry for entry in settings.pool if entry.seat is None]
        total, chances = sum(entry.prob for entry in drawn), {LATEST: settings.self_play}
        for entry in drawn:
            share = (1 - settings.self_play) * entry.prob / total
            chances[Entrant(entry.key, True)] = share * entry.p_deterministic_training
            chances[Entrant(entry.key, False)] = share * (1 - entry.p_deterministic_training)
        self._drawn = [entrant for entrant, chance in chances.items() if chance]
        self._edges = np.cumsum([chances[entrant] for entrant in self._drawn])[:-1]

    def seatings(self, seat: int, traversals: int, offset: float) -> Counter[tuple[Entrant, ...]]:
        """How many of the traversals each seating gets. Draws spread evenly from `offset`."""
        matches: Counter[tuple[Entrant, ...]] = Counter()
        draws = min(traversals, _DRAWS)
        for index in range(draws):
            share = (index + 1) * traversals // draws - index * traversals // draws
            matches[self._seating(seat, (index / draws + offset) % 1)] += share
        return matches

    def _seating(self, seat: int, draw: float) -> tuple[Entrant, ...]:
        """With the latest policy in this seat, chosen by a draw in [0, 1)."""
        opponent = self._drawn[self._edges.searchsorted(draw, side="right")]
        seats = [LATEST if one == seat else opponent for one in range(self._players)]
        for own, entry in self._seated.items():
            if own != seat and opponent != LATEST:
                # The draw's later digits are as good as a new one.
                deterministic = draw * 1000 * (own + 1) % 1 < entry.p_deterministic_training
                seats[own] = Entrant(entry.key, deterministic)
        return tuple(seats)


class PoolOpponents:
    """The `Opponents` of a run that has a pool."""

    def __init__(self, game: Game, pool: Pool) -> None:
        self._game, self._policies = game, pool.load()
        self._matchmaker = Matchmaker(pool.settings, game.players)
        for policy in self._policies.values():  # one with many networks stacks them on first use
            policy.for_one_match(np.random.default_rng(0))

    def matches(
        self, player: int, traversals: int, latest: Profile, draw: float, rng: np.random.Generator
    ) -> list[TrainingMatch]:
        return [
            TrainingMatch(self._profile(seats, latest, rng), count, set(seats) == {LATEST})
            for seats, count in self._matchmaker.seatings(player, traversals, draw).items()
        ]

    def _profile(
        self, seats: tuple[Entrant, ...], latest: Profile, rng: np.random.Generator
    ) -> Profile:
        """What everyone plays throughout one match."""

        @cache
        def profile_of(entrant: Entrant) -> Profile:
            if entrant.key is None:
                return latest
            play = self._policies[entrant.key].for_one_match(rng).at_keys
            mix = _likeliest if entrant.deterministic else np.asarray
            return lambda keys: mix(play(keys)).astype(np.float32)

        return lambda keys: by_seat(self._game, keys, lambda seat: profile_of(seats[seat]))


def _likeliest(strategy: np.ndarray) -> np.ndarray:
    """Ties share, or `uniform` would always fold."""
    best = strategy == strategy.max(axis=1, keepdims=True)
    return best / best.sum(axis=1, keepdims=True)
