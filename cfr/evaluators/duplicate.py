"""Duplicate matches: every deal is played once with each player in each seat."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from cfr.draws import sample_actions
from cfr.evaluators.estimate import Estimate
from cfr.policies.policy import Policy
from games.capabilities import with_less_luck
from games.game import Doubles, Facts, Game, Indices

Part = TypeVar("Part")
RUNOUTS = 1000  # all there are after an all-in on the flop, and a sample before it
DEALS_A_CHUNK = 50_000  # large, as `single` pays for each of its networks once a chunk


class Match(NamedTuple):
    winnings: list[Estimate]  # by player, for one seat in one hand, in the game's unit
    hands: int
    facts: Facts | None = None  # of a `Chronicled` game, for the first player


class Schedule(ABC, Generic[Part]):
    """A match in parts, which any thread or process can play."""

    task = "match"  # as its progress is shown
    parts: int

    def __init__(
        self, players: Sequence[Policy], hands: int, seed: int, hands_a_deal: int | None = None
    ) -> None:
        self.players, self.seed, self.game = players, seed, players[0].game
        self.turns = turns_of(self.game)
        self._hands_a_deal = hands_a_deal or self.turns
        self.deals = math.ceil(hands / self._hands_a_deal)

    @abstractmethod
    def play(self, part: int) -> Part: ...

    @abstractmethod
    def result(self, played: Iterable[Part]) -> Match:
        """From all parts, in order."""

    def seating(self, turn: int) -> Indices:
        """[P] who sits where. The first has seat `turn`, and the last all seats that are left."""
        return np.roll(np.minimum(np.arange(self.game.players), len(self.players) - 1), turn)

    def summed_up(self, winnings: Iterable[Doubles], facts: Facts | None = None) -> Match:
        """From each player's [deals] winnings in the game's unit."""
        return Match(list(map(Estimate.of, winnings)), self.deals * self._hands_a_deal, facts)


class HandByHand(Schedule[Doubles]):
    """A part is a chunk of deals in one seating."""

    def __init__(self, players: Sequence[Policy], hands: int, seed: int) -> None:
        super().__init__(players, hands, seed)
        limits = (player.batch_limit or DEALS_A_CHUNK for player in players)
        self._chunk = self.game.batch_limit or min(limits)
        self.parts = math.ceil(self.deals / self._chunk) * self.turns

    def play(self, part: int) -> Doubles:
        """[deals, P] returns by place in the first seating."""
        chunk, turn = divmod(part, self.turns)
        seated = [self.players[place] for place in self.seating(turn)]
        deals = min(self._chunk, self.deals - chunk * self._chunk)
        return np.roll(play_deals(self.game, seated, deals, [self.seed, chunk]), -turn, axis=1)

    def result(self, played: Iterable[Doubles]) -> Match:
        by_deal, lineup = np.zeros((self.deals, len(self.players))), self.seating(0)
        shares = np.eye(len(self.players))[lineup] / np.bincount(lineup) / self.turns
        for part, returns in enumerate(played):
            by_deal[part // self.turns * self._chunk :][: len(returns)] += returns @ shares
        return self.summed_up(column * self.game.unit.per_payoff for column in by_deal.T)


def turns_of(game: Game) -> int:
    """How many seatings play each deal."""
    return 1 if game.fixed_seats else game.players


def play_deals(game: Game, seated: Sequence[Policy], count: int, seed: int | list[int]) -> Doubles:
    """As `play_episodes`, without the luck that no decision follows."""
    return play_episodes(with_less_luck(game, RUNOUTS), seated, count, np.random.default_rng(seed))


def play_episodes(
    game: Game, seated: Sequence[Policy], count: int, rng: np.random.Generator
) -> Doubles:
    """[count, P] each seat's return in independent episodes.

    With the same seed, an episode has the same deal and the same draws whoever sits where.
    """
    limit = min(game.batch_limit or count, *(one.batch_limit or count for one in seated))
    if count > limit:
        sizes = np.diff([*range(0, count, limit), count]).tolist()
        return np.concatenate([play_episodes(game, seated, size, rng) for size in sizes])
    rng, *private = rng.spawn(1 + len(seated))
    players = [
        policy.begin_episodes(count, own) for policy, own in zip(seated, private, strict=True)
    ]
    returns = np.zeros((count, game.players))
    episodes, states = np.arange(count), game.start(rng.random(count))
    while len(episodes):
        keys = game.keys(states)
        seats = game.seats(keys)
        strategy = np.empty((len(keys), game.actions), np.float32)
        for seat in np.unique(seats):
            rows = seats == seat
            strategy[rows] = players[seat](episodes[rows], keys[rows])
        choice, chance = (rng.random(count)[episodes] for _ in range(2))
        actions = sample_actions(strategy, np.arange(len(keys)), choice)
        states, rewards, done = game.step(states, actions, chance)
        returns[episodes] += rewards
        episodes, states = episodes[~done], states[~done]
    return returns
