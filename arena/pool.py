"""The fixed opponents that a run trains against."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache

import numpy as np

from arena.matchmakers import LATEST, Entrant, make_matchmaker, training_matches
from arena.settings import MatchmakerSettings
from cfr.policies.bots import make_bot
from cfr.policies.policy import Policy, Profile, TrainingMatch, by_seat
from cfr.policies.policy_file import PolicyFile
from cfr.policies.stored_policy import StoredPolicy
from cfr.policies.table import tabulated
from games.common.code_file import CodeFile
from games.game import Game, unreported
from games.registry import EnvBuilder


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

    def load(self) -> dict[str, Policy]:
        return {key: tabulated(load()) for key, load in self.opponents.items()}


SELF_PLAY = Pool()


class PoolOpponents:
    """The `Opponents` of a run that has a pool."""

    def __init__(self, game: Game, pool: Pool) -> None:
        self._game, self._policies = game, pool.load()
        self._matchmaker = make_matchmaker(pool.settings, game.players)
        for policy in self._policies.values():  # one with many networks stacks them on first use
            policy.for_one_match(np.random.default_rng(0))

    def matches(
        self, player: int, traversals: int, latest: Profile, draw: float, rng: np.random.Generator
    ) -> list[TrainingMatch]:
        return [
            TrainingMatch(self._profile(seats, latest, rng), count, set(seats) == {LATEST})
            for seats, count in training_matches(self._matchmaker, player, traversals, draw).items()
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
