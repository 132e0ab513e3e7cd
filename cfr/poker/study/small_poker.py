"""Values in Kuhn and Leduc, where every deal can be played out."""

import numpy as np

from cfr.poker.study.ranges import DealValues
from cfr.policies.policy import Policy
from games.game import Doubles, Indices, States
from games.keys import KeyIndex
from games.poker.questions import Question
from games.poker.small import kernels
from games.poker.small.game import SmallPoker
from games.poker.small.spots import betting_of


class ListedDeals:
    """Those that fit a question, weighted by chance and by the other seats' moves."""

    def __init__(self, policy: Policy, question: Question) -> None:
        game = policy.game
        assert isinstance(game, SmallPoker)
        self._policy, self._game, self._seat = policy, game, question.seat
        states, chances = game.start_outcomes()
        weights = np.ones(len(states))
        self.is_stray = False  # the others never play so, and count as holding any card
        for action in betting_of(int(question.keys[0, 0])):
            if states[0, kernels.ACTOR] != question.seat:
                weights = weights * policy.at_keys(game.keys(states))[:, action]
            states = game.bet(states, np.full(len(states), action)).states
        holdings = KeyIndex(question.keys).rows(game.keys(states))
        fits = holdings >= 0
        if not weights[fits].any():
            weights, self.is_stray = np.ones(len(states)), True
        self._states, self._holdings = states[fits], holdings[fits]
        self._weights = (chances * weights)[fits]
        # By information set of the question.
        self.weights = np.bincount(self._holdings, self._weights, len(question.keys)).astype(float)

    @property
    def pot(self) -> int:
        return int(self._states[0, kernels.CARDS + self._game.players :].sum())

    def moves(self, actions: Indices) -> list[tuple[str, int | None]]:
        """Each action's kind, and the round's total after a bet or raise."""
        state, rules = self._states[0], self._game.rules
        bets = int(state[kernels.BETS])
        raised = "raise" if bets else "bet", (bets + 1) * rules.bets[state[kernels.ROUND]]
        moves = ("fold", None), ("call" if bets else "check", None), raised
        return [moves[action] for action in actions]

    def values(self, actions: Indices) -> DealValues:
        deals = len(self._states)
        payoffs = self._played_out(np.tile(self._states, (len(actions), 1)), actions.repeat(deals))
        values = payoffs.reshape(-1, deals) + self._staked(self._states)
        return DealValues(self._holdings, self._weights, values)

    def equity(self) -> DealValues:
        game, calls = self._game, np.full(len(self._states), kernels.CALL)
        states, rewards, done = game.bet(self._states, calls)
        while not done[0]:
            states, rewards, done = game.bet(states, calls)
        pot = states[0, kernels.CARDS + game.players :].sum()
        shares = (rewards[:, self._seat] + self._staked(states)) / pot
        return DealValues(self._holdings, self._weights, shares[None])

    def _staked(self, states: States) -> Doubles:
        return states[:, kernels.CARDS + self._game.players + self._seat].astype(np.float64)

    def _played_out(self, states: States, actions: Indices) -> Doubles:
        after, rewards, done = self._game.bet(states, actions)
        values = rewards[:, self._seat].astype(np.float64)
        if len(going := np.flatnonzero(~done)):
            strategy = self._policy.at_keys(self._game.keys(after[going]))
            rows, later = np.nonzero(strategy)
            onward = self._played_out(after[going[rows]], later.copy()) * strategy[rows, later]
            values[going] = np.bincount(rows, onward, len(going))
        return values
