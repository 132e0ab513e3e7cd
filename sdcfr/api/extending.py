"""The base class of a user's own algorithm."""

from cfr.algorithms.episodic import EpisodicAlgorithm


class Algorithm(EpisodicAlgorithm):
    """Define `learn(player, iteration)`. docs/extending.md lists what it can use."""
