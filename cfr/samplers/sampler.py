"""The `Sampler` interface, which is how an update walks the game, and the `Stepper` they use."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from cfr.draws import sample_actions, spread_draws
from cfr.policies.policy import Profile
from cfr.samplers.settings import SamplerSettings
from cfr.samples import Samples
from cfr.team import Team
from games.game import Doubles, Floats, Game, Indices, Mask, Rows, States, Transition
from games.keys import Groups, group_keys
from games.size import Footprint, footprint

Sink = Callable[[Samples], None]
State = Mapping[str, NDArray[Any]]
OwnSettings = TypeVar("OwnSettings", bound=SamplerSettings)

_A_CHILD = 60  # bytes of indices, draws and values that a level keeps for each child


class Stepper(NamedTuple):
    game: Game
    settings: SamplerSettings
    rng: np.random.Generator

    def starts(self, episodes: int) -> Iterator[States]:
        """The first states of so many episodes, a frontier at a time."""
        limit = min(self.settings.frontier, self.game.batch_limit or self.settings.frontier)
        for count in (min(limit, episodes - start) for start in range(0, episodes, limit)):
            draws = self.rng.random(count)
            if self.settings.stratified:
                # In order, so that equal deals are neighbours in every stream of later draws.
                draws = np.minimum((np.arange(count) + draws) / count, np.nextafter(1, 0))
            yield self.game.start(draws)

    def follow(
        self, states: States, infosets: Groups, strategy: Floats
    ) -> tuple[Indices, Transition]:
        """Take one action in each state."""
        draws = self.draws(infosets.of_row, len(strategy))
        actions = sample_actions(strategy, infosets.of_row, draws)
        chance = self.draws(infosets.of_row * self.game.actions + actions, strategy.size)
        return actions, self.game.step(states, actions, chance)

    def draws(self, stream: Indices, streams: int) -> Doubles:
        if not self.settings.stratified:
            return self.rng.random(len(stream))
        return spread_draws(stream, self.rng.random(streams))

    def sample_rows(self, infosets: Groups) -> tuple[Indices, Indices]:
        """The sample that each state adds to, and the information set of each sample."""
        if self.settings.merge_rows:
            return infosets.of_row, np.arange(len(infosets.keys))
        return np.arange(len(infosets.of_row)), infosets.of_row


def in_parts(limit: int, *columns: NDArray[Any]) -> Iterator[list[NDArray[Any]]]:
    """A level's columns, so many rows at a time."""
    for start in range(0, len(columns[0]), limit):
        yield [column[start : start + limit] for column in columns]


def uniform(legal: Mask) -> Floats:
    return (legal / legal.sum(axis=1, keepdims=True)).astype(np.float32)


@dataclass
class Walk:
    """Some of one player's traversals, against one profile."""

    traverser: int
    traversals: int
    profile: Profile  # over the keys of the sampler's `rows`
    rng: np.random.Generator
    self_play: bool = True  # or some seats have fixed opponents
    decisions: int = 0  # the decision nodes visited so far


class BaseSampler(ABC, Generic[OwnSettings]):
    """It serves all players, and lasts as long as its Learner."""

    def __init__(self, game: Game, settings: OwnSettings) -> None:
        self.game, self.settings = game, settings
        self.rows: Rows = game  # what its samples' keys and columns stand for

    def require_suitable(self) -> None:
        """Raises `UsageError` if the game lacks what the sampler needs. This may take a while."""

    def save(self, player: int) -> State:
        """What it has learned, for a checkpoint."""
        return {}

    def restore(self, player: int, state: State) -> None:
        """From `save`."""

    @property
    def merges_rows(self) -> bool:
        """Whether a walk gives one row for all visits to an information set."""
        return self.settings.merge_rows

    @cached_property
    def footprint(self) -> Footprint:
        """Of one traversal, for the estimate of a run's memory."""
        return footprint(self.game, lambda _depth, legal: np.minimum(legal, 1))

    def working_bytes(self, traversals: float, row_bytes: float) -> float:
        """What one Learner holds in the middle of so many traversals."""
        frontier = self.settings.frontier
        started, widest = min(frontier, traversals), frontier * self.game.actions
        waiting = sum(min(started * level, widest) for level in self.footprint.levels)
        return waiting * (self.game.start(np.zeros(1)).nbytes + 2 * row_bytes + _A_CHILD)


class Sampler(BaseSampler[OwnSettings]):
    """One that gives rows for Deep CFR. It defines `sample_regrets`, and may override the rest."""

    def begin(self, seed: int, team: Team, device: str) -> None:
        """Make whatever it learns by itself, before the first update."""

    @abstractmethod
    def sample_regrets(self, walk: Walk, advantages: Sink, strategies: Sink | None = None) -> None:
        """Give the traverser's advantages, and if asked the strategy of the `recorded_seat`.

        Summed over its samples, an information set's weight times advantage, divided by the number
        of traversals, estimates its counterfactual regret. Strategies weigh by their own reach.
        """

    def recorded_seat(self, walk: Walk) -> int | None:
        """Whose strategy `sample_regrets` can record in passing, or None to use `sample_strategy`.

        A third player would tilt the record, and a pool's opponent is no part of the average.
        """
        return 1 - walk.traverser if self.game.players == 2 and walk.self_play else None

    def sample_strategy(self, walk: Walk, strategies: Sink) -> None:
        """Record the traverser's strategy, weighted by its own reach, for any number of players.

        The others play uniformly, so that their changing strategies cannot tilt the average, unless
        they are fixed anyway.
        """
        game, stepper = self.game, Stepper(self.game, self.settings, walk.rng)
        for states in stepper.starts(walk.traversals):
            while len(states):
                walk.decisions += len(states)
                infosets = group_keys(game.keys(states))
                own = game.seats(infosets.keys) == walk.traverser
                strategy = uniform(game.legal(infosets.keys))
                follows = own | (not walk.self_play)
                strategy[follows] = walk.profile(infosets.keys[follows])
                sample, group = stepper.sample_rows(infosets)
                visits = np.bincount(sample).astype(np.float32)
                rows = Samples(infosets.keys[group], strategy[group], visits)
                strategies(rows.take(np.flatnonzero(own[group])))
                _, children = stepper.follow(states, infosets, strategy)
                states = children.states[~children.done]

    def learn(self, player: int, iteration: int, rng: np.random.Generator) -> None:
        """After the player's advantage network is fitted. The whole team calls this."""
