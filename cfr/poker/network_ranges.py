"""One network a seat, asked about whole ranges."""

import numpy as np

from cfr.networks.network import Network
from cfr.poker.blueprint.blocks.towers import TowersNetwork
from cfr.poker.blueprint.ranges.heads import HeadsNetwork
from cfr.poker.range_policy import KeyByKey, RangePlayer
from cfr.policies.network_policies import NetworkPolicy
from cfr.regret_matching import play_rows
from games.game import Floats, Indices, Keys
from games.keys import group_keys
from games.poker.engine.infosets import with_hands


class NetworkRanges(KeyByKey):
    def __init__(self, policy: NetworkPolicy) -> None:
        super().__init__(policy)
        self._networks = policy.networks
        self.is_quick = isinstance(policy.networks[0], TowersNetwork | HeadsNetwork)

    def at_legal(self, decisions: Keys, hands: Indices) -> Floats:
        network = self._networks[self.game.seats(decisions)[0]]
        played = outputs_at_legal(network, decisions, hands)
        play_rows(played, self.game.legal(decisions).sum(axis=1), network.spec.softmax, played)
        return played

    def holding(self, hands: Indices) -> RangePlayer:
        by_seat = [_outputs_holding(network, hands) for network in self._networks]

        def play(decision: Keys, chosen: Indices) -> Floats:
            seat, legal = self.game.seats(decision[None])[0], self.game.legal(decision[None])
            outputs = by_seat[seat](decision, chosen)
            return self._networks[seat].strategy(outputs, legal.repeat(len(chosen), axis=0))

        return play


def outputs_at_legal(network: Network, decisions: Keys, hands: Indices) -> Floats:
    if isinstance(network, TowersNetwork):
        return network.outputs_at_legal(decisions, hands)
    groups = group_keys(hands.view(np.uint64)[:, None])  # suits make many hands alike
    distinct = hands[groups.first_row]
    if isinstance(network, HeadsNetwork):
        outputs = network.outputs_at_ranges(decisions, distinct)
    else:
        outputs = network.outputs_at_infosets(with_hands(decisions, distinct))
        outputs = outputs.reshape(len(decisions), len(distinct), -1).transpose(1, 0, 2)
    return outputs[:, network.game.legal(decisions)].T.take(groups.of_row, axis=1)


def _outputs_holding(network: Network, hands: Indices) -> RangePlayer:
    if isinstance(network, TowersNetwork):
        return network.holding(hands)

    def outputs(decision: Keys, chosen: Indices) -> Floats:
        keys = group_keys(with_hands(decision[None], hands[chosen]))
        return network.outputs_at_infosets(keys.keys)[keys.of_row]

    return outputs
