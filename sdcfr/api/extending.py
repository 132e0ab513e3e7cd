"""The base class of a user's own algorithm."""

from cfr.algorithms.episodic import EpisodicAlgorithm

Algorithm = EpisodicAlgorithm
