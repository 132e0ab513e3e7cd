"""Matches that follow each episode by itself: for players that read, and games worth a report."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from arena.reader import Conversation, Reader, mover
from cfr.evaluators.duplicate import lineup_of
from cfr.parallel import concurrently
from cfr.policies.policy import Policy
from games.adapters.episode import RuledEpisode
from games.adapters.rules import Ruled
from games.episode import Episode
from games.game import Doubles, Game, Report
from games.poker.episode import PokerEpisode
from games.poker.small.episode import SmallPokerEpisode
from games.poker.small.game import SmallPoker
from games.poker.table import PokerTable


class Start(NamedTuple):
    deal: int  # equal deals have the same chance, and the same draws for players that need them
    turn: int  # the first player's seat


class Finished(NamedTuple):
    start: Start
    episode: Episode
    winnings: Doubles  # by player, for one seat, in the game's own payoff
    conversation: Conversation  # the first player's, if it was kept


def new_episode(game: Game, rng: np.random.Generator) -> Episode:
    if isinstance(game, PokerTable):
        return PokerEpisode(game, rng)
    if isinstance(game, SmallPoker):
        return SmallPokerEpisode(game, rng)
    return (RuledEpisode if isinstance(game, Ruled) else Episode)(game, rng)


def play_each(
    game: Game,
    players: Sequence[Policy],
    starts: Sequence[Start],
    seed: int,
    converse: bool,
    report: Report,
) -> Iterator[Finished]:
    """In order. As many are under way as the readers' servers take."""
    lineup = lineup_of(game, len(players))

    def play(start: Start) -> Finished:
        chance, *private = np.random.default_rng([seed, start.deal]).spawn(1 + game.players)
        seated, conversation = np.roll(lineup, start.turn), Conversation()
        movers = [
            mover(players[place], rng, conversation if converse and not place else None)
            for place, rng in zip(seated, private, strict=True)
        ]
        episode = new_episode(game, chance)
        while not episode.done:
            movers[episode.seat](episode)
        winnings = np.bincount(seated, episode.returns) / np.bincount(seated)
        return Finished(start, episode, winnings, conversation)

    threads = sum(player.concurrency for player in set(players) if isinstance(player, Reader))
    return concurrently("episodes", play, starts, max(1, threads), report)


def in_batches(finished: Iterator[Finished], size: int) -> Iterator[list[Finished]]:
    while batch := list(islice(finished, size)):
        yield batch
