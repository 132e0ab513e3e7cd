"""The fixed opponents that a run trains against."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache

import numpy as np

from arena.matchmakers import LATEST, Entrant
from arena.settings import MatchmakerSettings
from cfr.policies.bots import make_bot
from cfr.policies.policy import Policy
from cfr.policies.policy_file import PolicyFile
from cfr.policies.stored_policy import StoredPolicy
from cfr.policies.table import tabulated
from cfr.samplers.sampler import Profile
from games.game import Floats, Game, Keys, unreported
from games.registry import EnvBuilder


@dataclass(frozen=True)
class Opponent:
    """A player that travels whole, so that workers need no copy of its files."""

    env: EnvBuilder
    source: str | bytes = field(repr=False)  # a bot's name, or a policy file

    def __call__(self) -> Policy:
        if isinstance(self.source, str):
            return make_bot(self.env.build(), self.source)
        file = PolicyFile(self.source, "an opponent")
        stored = StoredPolicy(file, file.policies[0], file.iteration, "an opponent")
        return stored.load(self.env.build(), unreported)


@dataclass(frozen=True)
class Pool:
    settings: MatchmakerSettings = MatchmakerSettings()  # noqa: RUF009 - it is frozen
    opponents: Mapping[str, Callable[[], Policy]] = field(default_factory=dict)  # by key

    def load(self) -> dict[str, Policy]:
        return {key: tabulated(load()) for key, load in self.opponents.items()}


SELF_PLAY = Pool()


def seated_profile(
    game: Game,
    seats: tuple[Entrant, ...],
    latest: Profile,
    opponents: Mapping[str, Policy],
    rng: np.random.Generator,
) -> Profile:
    """What everyone plays throughout one training match."""

    @cache
    def profile_of(entrant: Entrant) -> Profile:
        if entrant.key is None:
            return latest
        play = opponents[entrant.key].for_one_match(rng).at_keys
        mix = _likeliest if entrant.deterministic else np.asarray
        return lambda keys: mix(play(keys)).astype(np.float32)

    def profile(keys: Keys) -> Floats:
        acting, strategy = game.seats(keys), np.empty((len(keys), game.actions), np.float32)
        for seat in np.unique(acting).tolist():
            strategy[acting == seat] = profile_of(seats[seat])(keys[acting == seat])
        return strategy

    return latest if set(seats) == {LATEST} else profile


def _likeliest(strategy: np.ndarray) -> np.ndarray:
    """Ties share, or `uniform` would always fold."""
    best = strategy == strategy.max(axis=1, keepdims=True)
    return best / best.sum(axis=1, keepdims=True)
