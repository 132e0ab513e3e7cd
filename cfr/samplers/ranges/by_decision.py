"""The `range` sampler with a row for each decision with each hand."""

import numpy as np

from cfr.policies.policy import Profile
from cfr.samplers.ranges.sampler import RangeSampler
from cfr.samplers.sampler import Sink, Walk
from cfr.samples import Samples
from games.game import Floats, Keys
from games.keys import group_keys
from games.poker.public.nodes import Node
from games.poker.public.ranges import Ranges


class ByDecision(RangeSampler):
    def sample_regrets(self, walk: Walk, advantages: Sink, strategies: Sink | None = None) -> None:
        hands = self.hands

        def values(ranges: Ranges, node: Node, reach: Floats) -> Floats:
            """[B, H] the traverser's counterfactual values, given the other seat's `reach`."""
            if node.done:
                payoffs = node.payoffs(walk.traverser, *ranges.against(walk.traverser, reach))
                return payoffs / np.float32(hands * self.compatible)
            visit = at_own_decision if node.seat == walk.traverser else at_others_decision
            return visit(ranges, node, reach)

        def at_others_decision(ranges: Ranges, node: Node, reach: Floats) -> Floats:
            rows = np.flatnonzero(reach)
            walk.decisions += len(rows)
            keys, weights = ranges.keys(node).take(rows, axis=0), reach.take(rows)
            played = _strategy(walk.profile, node, keys)
            if strategies:
                strategies(Samples(keys, played, weights / np.float32(hands)))
            total = np.zeros_like(reach)
            for action, child in node.children.items():
                below = np.zeros_like(reach)
                below.put(rows, weights * played[:, action])
                total += values(ranges, child, below)
            return total

        def at_own_decision(ranges: Ranges, node: Node, reach: Floats) -> Floats:
            keys = ranges.keys(node)
            walk.decisions += len(keys)
            strategy = _strategy(walk.profile, node, keys)
            regrets = np.zeros_like(strategy)
            for action, child in node.children.items():
                regrets[:, action] = values(ranges, child, reach).ravel()
            mean = np.einsum("na,na->n", strategy, regrets)
            usual = self.usual_reach(node, float(reach.mean()))
            for action in node.children:
                regrets[:, action] = (regrets[:, action] - mean) / usual
            advantages(Samples(keys, regrets, np.full(len(keys), usual / hands, np.float32)))
            return mean.reshape(reach.shape)

        for ranges in self.deal(walk):
            values(ranges, self.nodes[0], np.ones(ranges.columns[0].shape, np.float32))


def _strategy(profile: Profile, node: Node, keys: Keys) -> Floats:
    if node.round:
        return profile(keys)
    infosets = group_keys(keys)  # before the board, they repeat many times
    return profile(infosets.keys)[infosets.of_row]
