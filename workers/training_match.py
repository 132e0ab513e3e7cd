"""The traversals that one seating gets in an update, and how they record the average strategy."""

from typing import NamedTuple

from cfr.samplers.branching.sampler import Traversal
from cfr.samplers.outcome.sampler import OutcomeSampler
from cfr.samplers.ranges.by_decision import RangeTraversal
from cfr.samplers.ranges.by_hand import HeadTraversal
from cfr.samplers.sampler import Sampler, Sink

AnySampler = Traversal | OutcomeSampler | RangeTraversal | HeadTraversal


class TrainingMatch(NamedTuple):
    sampler: AnySampler
    traversals: int
    self_play: bool

    @property
    def recorded_in_passing(self) -> int | None:
        """Whose strategy. A third player would tilt it, and a pool's opponent is no part of it."""
        one = self.sampler
        if isinstance(one, OutcomeSampler) and one.records_own:
            return one.traverser
        heads_up = not isinstance(one, Sampler) or one.game.players == 2
        return 1 - one.traverser if heads_up and self.self_play else None

    def sample_strategy(self, strategies: Sink) -> None:
        one, others_fixed = self.sampler, not self.self_play
        if isinstance(one, Sampler):
            one.sample_strategy(self.traversals, strategies, others_fixed)
            return
        assert isinstance(one, RangeTraversal)  # heads are for self-play alone
        rollouts = Sampler(one.tree.game, one.settings, one.profile, one.traverser, one.rng)
        hands = one.settings.hands  # which a rendezvous stands for, with the weight of one
        rollouts.sample_strategy(
            self.traversals * hands, lambda rows: strategies(rows.scaled(1 / hands)), others_fixed
        )
        one.decisions += rollouts.decisions
