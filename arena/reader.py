"""A player that reads scenes and answers in words, and how any player moves in an `Episode`."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np

from cfr.policies.policy import Policy
from games.episode import Episode

Conversation = list[dict[str, Any]]


class Reader(Policy):
    concurrency = 1  # the questions that it takes at once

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
