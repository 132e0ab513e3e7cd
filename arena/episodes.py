"""Following each episode by itself: for players that read, and games worth a report."""

from abc import abstractmethod
from collections.abc import Callable, Generator, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from cfr.evaluators.duplicate import Match, Schedule, turns_of
from cfr.parallel import concurrently
from cfr.policies.policy import Policy
from games.adapters.episode import RuledEpisode
from games.adapters.rules import Ruled
from games.capabilities import Chronicled
from games.episode import Episode
from games.game import Doubles, Game, Report
from games.registry import EPISODES_BY_FAMILY, for_family

Conversation = list[dict[str, Any]]


class Reader(Policy):
    concurrency = 1  # the questions that it takes at once
    is_costly = True

    @abstractmethod
    def move(self, episode: Episode, conversation: Conversation) -> None:
        """Add to the conversation, and make the move."""


def mover(
    policy: Policy, rng: np.random.Generator, conversation: Conversation | None = None
) -> Callable[[Episode], None]:
    """For one episode. Without a conversation to go on with, a reader gets each scene afresh."""
    answer = policy.begin_episodes(1, rng)

    def move(episode: Episode) -> None:
        if not isinstance(policy, Reader):
            strategy = answer(np.zeros(1, np.int64), episode.key)[0]
            episode.take(int(rng.choice(len(strategy), p=strategy)))
        elif len(options := episode.options()) == 1 and not episode.takes_dictation:
            episode.take(min(options))
        else:
            policy.move(episode, [] if conversation is None else conversation)

    return move


def new_episode(game: Game, rng: np.random.Generator) -> Episode:
    usual = RuledEpisode if isinstance(game, Ruled) else Episode
    return (for_family(EPISODES_BY_FAMILY, game) or usual)(game, rng)


class Finished(NamedTuple):
    episode: Episode
    winnings: Doubles  # by player, for one seat, in the game's own payoff
    conversation: Conversation  # the first player's, in a scored group


class EpisodeByEpisode(Schedule[Finished]):
    """A part is one episode. Those of a scored group are in a row, with one deal and seating."""

    task = "episodes"

    def __init__(
        self, players: Sequence[Policy], hands: int, seed: int, group_size: int | None = None
    ) -> None:
        self._is_grouped, self._size = bool(group_size), group_size or 1
        super().__init__(players, hands, seed, turns_of(players[0].game) * self._size)
        self.parts = self.deals * self.turns * self._size
        if group_size:  # a model that trains on the groups must not see its test
            self.game = self.game.for_practice()

    def play(self, part: int) -> Finished:
        deal, turn = divmod(part // self._size, self.turns)
        # Equal deals have the same chance, and the same draws for players that need them.
        chance, *private = np.random.default_rng([self.seed, deal]).spawn(1 + self.game.players)
        seated, conversation = self.seating(turn), Conversation()
        kept = conversation if self._is_grouped else None
        movers = [
            mover(self.players[place], rng, None if place else kept)
            for place, rng in zip(seated, private, strict=True)
        ]
        episode = new_episode(self.game, chance)
        while not episode.done:
            movers[episode.seat](episode)
        winnings = np.bincount(seated, episode.returns) / np.bincount(seated)
        return Finished(episode, winnings, conversation)

    def result(self, played: Iterable[Finished]) -> Match:
        game, winnings, episodes = self.game, [], list[dict[str, float]]()
        for episode, won, _ in played:
            winnings.append(won * game.unit.per_payoff)
            if isinstance(game, Chronicled):
                episodes.append({"score": round(won[0], 4), **game.facts(episode.states)})
        by_deal = np.reshape(winnings, (self.deals, -1, len(self.players))).mean(axis=1)
        facts = game.summary(episodes) if isinstance(game, Chronicled) else None
        return self.summed_up(by_deal.T, facts)


def on_waiting_threads(
    schedule: Schedule[Finished], report: Report
) -> Generator[Finished, None, None]:
    """As many episodes are under way as the readers' servers take."""
    threads = sum(one.concurrency for one in set(schedule.players) if isinstance(one, Reader))
    yield from concurrently(schedule.task, schedule.play, range(schedule.parts), threads, report)
