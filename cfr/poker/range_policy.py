"""Asking any poker policy about whole ranges, each in its own fastest way."""

from collections.abc import Callable

import numpy as np

from cfr.policies.bots import Bot
from cfr.policies.policy import Policy
from games.game import Doubles, Floats, Indices, Keys, Mask
from games.poker.engine.infosets import with_hands
from games.poker.table import PokerTable

# This share of a range goes to all hands alike, as an opponent may hold what the player never does.
_DOUBT = 0.005
RangePlayer = Callable[[Keys, Indices], Floats]  # [N, A] at one decision, [K], for N chosen hands


class RangePolicy(Policy):
    game: PokerTable
    is_quick = False  # `at_legal` costs far less than `at_keys` for as many
    search_round: int | None = None  # from which it solves while it plays

    def at_legal(self, decisions: Keys, hands: Indices) -> Floats:
        """[R, N] for public decisions of one seat in one round, each with all N hands.

        There is a row for each legal action of each decision.
        """
        strategy = self.at_keys(with_hands(decisions, hands)).astype(np.float32)
        by_decision = strategy.reshape(len(decisions), len(hands), self.game.actions).transpose(
            0, 2, 1
        )
        return by_decision[self.game.legal(decisions)]

    def holding(self, hands: Indices) -> RangePlayer:
        """For many questions about some of these hands, which are all of one round."""

        def play(decision: Keys, chosen: Indices) -> Floats:
            return self.at_keys(with_hands(decision[None], hands[chosen])).astype(np.float32)

        return play


class KeyByKey(RangePolicy):
    """One that knows nothing of ranges itself."""

    def __init__(self, policy: Policy) -> None:
        super().__init__(policy.game, policy.name, policy.iteration)
        self._policy = policy

    @property
    def passes(self) -> int:
        return self._policy.passes

    def at_keys(self, keys: Keys) -> Doubles:
        return self._policy.at_keys(keys)


class _Blind(KeyByKey):
    is_quick = True

    def at_legal(self, decisions: Keys, hands: Indices) -> Floats:
        played = self.at_keys(decisions)[self.game.legal(decisions)]
        return played.astype(np.float32)[:, None].repeat(len(hands), axis=1)


def with_doubt(reach: Floats | Doubles, possible: Doubles | Mask) -> Doubles:
    """The weights to solve from, where the player's own strategy gives that reach."""
    known = reach.astype(np.float64) * (possible > 0)
    weights = known + _DOUBT * (known.sum() or 1) * possible / (possible.sum() or 1)
    return weights / (weights.max() or 1)


def by_ranges(policy: Policy) -> RangePolicy:
    if isinstance(policy, RangePolicy):
        return policy
    if isinstance(policy, Bot):
        return _Blind(policy)
    # Only here, as a solution answers without torch.
    from cfr.poker.network_ranges import NetworkRanges
    from cfr.policies.network_policies import NetworkPolicy

    return NetworkRanges(policy) if isinstance(policy, NetworkPolicy) else KeyByKey(policy)
