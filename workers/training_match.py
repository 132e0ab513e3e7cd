"""The traversals that one seating gets in an update, and how they record the average strategy."""

from typing import NamedTuple

from cfr.outcome import OutcomeSampler
from cfr.range_traversal import RangeTraversal
from cfr.sampler import Sampler, Sink
from cfr.traversal import Traversal


class TrainingMatch(NamedTuple):
    sampler: Traversal | OutcomeSampler | RangeTraversal
    traversals: int
    self_play: bool

    @property
    def records_in_passing(self) -> bool:
        """A third player would tilt the average, and a pool's opponent is no part of it."""
        if isinstance(self.sampler, RangeTraversal):
            return self.self_play
        players = self.sampler.game.players
        alone = players == 1 and isinstance(self.sampler, OutcomeSampler)
        return alone or (players == 2 and self.self_play)

    def sample_strategy(self, strategies: Sink) -> None:
        one, others_fixed = self.sampler, not self.self_play
        if isinstance(one, Sampler):
            one.sample_strategy(self.traversals, strategies, others_fixed)
            return
        rollouts = Sampler(one.tree.game, one.settings, one.profile, one.traverser, one.rng)
        hands = one.settings.hands  # which a board stands for, with the weight of one
        rollouts.sample_strategy(
            self.traversals * hands, lambda rows: strategies(rows.scaled(1 / hands)), others_fixed
        )
        one.decisions += rollouts.decisions
