"""The family's rules as a batched game, over the kernels."""

import numpy as np

from games.capabilities import Enumerable, Outcomes, PerfectRecall
from games.game import Doubles, Floats, Indices, Keys, Mask, States, Transition, Unit
from games.poker.small import kernels
from games.poker.small.rules import Kuhn, Leduc, SmallRules


class Engine(Enumerable, PerfectRecall):
    """All cards are dealt at the start, so that sibling branches share them."""

    action_names = ("fold", "call", "raise")
    key_words = 1
    unit = Unit("mA/g", 1000.0)

    def __init__(self, parameters: Kuhn | Leduc) -> None:
        self.rules = rules = parameters.rules()
        self.players = rules.players
        self._rounds = len(rules.bets)
        self._table = np.array([rules.players, self._rounds, rules.cap, *rules.bets], np.int64)
        self.rank_names = ("JQK" if rules.ranks <= 3 else "23456789TJQKA")[-rules.ranks :]
        self._deals, self._deal_probability = _all_deals(rules)
        self._deal_edges = np.cumsum(self._deal_probability)[:-1]
        self.feature_size = self.features(self.keys(self._deals[:1])).shape[1]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Engine) and self.rules == other.rules

    def __hash__(self) -> int:
        return hash(self.rules)

    def start(self, draws: Doubles) -> States:
        return self._deals.take(np.searchsorted(self._deal_edges, draws, side="right"), axis=0)

    def step(self, states: States, actions: Indices, draws: Doubles) -> Transition:
        return self.bet(states, actions)

    def keys(self, states: States) -> Keys:
        return kernels.keys(states, self._table)

    def seats(self, keys: Keys) -> Indices:
        return (keys[:, 0].astype(np.int64) >> kernels.KEY_SEAT) & 7

    def legal(self, keys: Keys) -> Mask:
        return kernels.legal(keys)

    def features(self, keys: Keys) -> Floats:
        return kernels.features(keys, self.rules.ranks, self._rounds, self.rules.round_length)

    def start_outcomes(self) -> tuple[States, Doubles]:
        return self._deals.copy(), self._deal_probability.copy()

    def step_outcomes(self, states: States, actions: Indices) -> Outcomes:
        return Outcomes.certain(self.bet(states, actions))

    def previous(self, keys: Keys) -> tuple[Keys, Indices]:
        return kernels.previous(keys, self._table)

    def bet(self, states: States, actions: Indices) -> Transition:
        return Transition(*kernels.step(states, actions, self._table))

    def deal_one(self, card: int, board: int) -> States:
        """A state that serves for keys alone: whoever acts holds `card`."""
        return kernels.deal(np.full((1, self.players), card), np.array([board]))


def _all_deals(rules: SmallRules) -> tuple[States, Doubles]:
    """Each sequence of ranks, the board's last, with its chance when drawn without replacement."""
    dealt = rules.players + len(rules.bets) - 1
    ranks = np.indices((rules.ranks,) * dealt).reshape(dealt, -1).T
    probability = np.ones(len(ranks))
    for position in range(dealt):
        gone = (ranks[:, :position] == ranks[:, position, None]).sum(axis=1)
        probability *= np.maximum(rules.suits - gone, 0) / (rules.ranks * rules.suits - position)
    ranks, probability = ranks[probability > 0], probability[probability > 0]
    boards = ranks[:, -1].copy() if dealt > rules.players else np.full(len(ranks), -1)
    return kernels.deal(np.ascontiguousarray(ranks[:, : rules.players]), boards), probability
