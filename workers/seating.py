"""Turning a Learner's share of an update into matches, each with its profile and its sampler."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from arena.matchmakers import LATEST, make_matchmaker, training_matches
from arena.pool import Pool, seated_profile
from cfr.networks.network import Network
from cfr.policies.policy import Policy
from cfr.policies.profile import strategy_at, strategy_by_hand
from cfr.samplers.branching.sampler import Traversal
from cfr.samplers.outcome.baseline import Baseline
from cfr.samplers.outcome.sampler import OutcomeSampler
from cfr.samplers.ranges.by_decision import BettingTree, RangeTraversal
from cfr.samplers.ranges.by_hand import HeadTraversal
from cfr.samplers.sampler import Profile
from cfr.settings import SamplerSettings
from games.game import Floats, Game, Keys
from games.poker.public.hand_rows import HandRows
from workers.training_match import AnySampler, TrainingMatch


class Seating:
    def __init__(self, game: Game, settings: SamplerSettings, pool: Pool) -> None:
        self._game, self._settings = game, settings
        self._matchmaker = make_matchmaker(pool.settings, game.players)
        self._pool = pool
        self.tree = BettingTree(game) if settings.name == "range" else None

    def warm_up(self) -> None:
        """Load the opponents, and stack the networks of those that have many."""
        for opponent in self._opponents.values():
            opponent.for_one_match(np.random.default_rng(0))

    def matches(
        self,
        player: int,
        traversals: int,
        networks: Sequence[Network],
        baseline: Baseline | None,
        drawing: np.random.Generator,
        rng: np.random.Generator,
    ) -> list[TrainingMatch]:
        """`drawing` chooses the opponents, and `rng` goes to the samplers."""
        if self.tree and self._settings.heads:
            sampler = self._with_heads(self.tree, player, networks, rng)
            return [TrainingMatch(sampler, traversals, self_play=True)]

        def latest(keys: Keys) -> Floats:
            return strategy_at(self._game, keys, networks)

        matches = []
        for seats, count in training_matches(self._matchmaker, player, traversals, drawing).items():
            profile = seated_profile(self._game, seats, latest, self._opponents, drawing)
            self_play = set(seats) == {LATEST}
            sampler = self._sampler(profile, player, baseline, rng, self_play)
            matches.append(TrainingMatch(sampler, count, self_play))
        return matches

    @cached_property
    def _opponents(self) -> dict[str, Policy]:
        return self._pool.load()

    def _with_heads(
        self, tree: BettingTree, player: int, networks: Sequence[Network], rng: np.random.Generator
    ) -> AnySampler:
        rows = HandRows(self._game)

        def by_hand(seat: int, keys: Keys) -> Floats:
            return strategy_by_hand(rows, keys, networks[seat])

        return HeadTraversal(tree, rows, self._settings, by_hand, player, rng)

    def _sampler(
        self,
        profile: Profile,
        player: int,
        baseline: Baseline | None,
        rng: np.random.Generator,
        self_play: bool,
    ) -> AnySampler:
        task = self._settings, profile, player, rng
        if baseline:
            # With a trace, weights are not exact anyway, and rollouts would double the cost.
            own = self._game.players == 1 or not (self_play or self._settings.trace is None)
            return OutcomeSampler(self._game, *task, baseline=baseline, records_own=own)
        return RangeTraversal(self.tree, *task) if self.tree else Traversal(self._game, *task)
