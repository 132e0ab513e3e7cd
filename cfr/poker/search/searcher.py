"""A player that follows its network up to a round, and solves from there on.

Each round is solved at its start, from the ranges that the player's own strategy gives both seats.
After a raise that the tree lacks, it is solved again from that decision, with the raise added.
"""

from functools import lru_cache

import numpy as np

from cfr.poker.range_policy import RangePlayer, RangePolicy, by_ranges
from cfr.poker.real_player import RealPlayer, Translator
from cfr.poker.search.lookahead import SolvedDecision, seats_of, solve_round
from cfr.poker.search.settings import SearchSettings
from cfr.policies.policy import Policy
from games.common.errors import UsageError
from games.game import Doubles, Floats, Game, Indices, Keys, Mask
from games.keys import group_keys
from games.poker.engine.infosets import ROUND_SHIFT, history_of
from games.poker.game import Poker
from games.poker.real.hand import Board, RealHand
from games.poker.table import signed

_SOLUTIONS_KEPT = 96


def first_searched(game: Game, settings: SearchSettings) -> int:
    """The river is a game's last round, and the turn the one before."""
    if not isinstance(game, Poker):
        raise UsageError(f"{settings} needs poker with blinds, such as holdem")
    deals = game.parameters.board
    if settings.round == "turn" and (len(deals) < 2 or deals[-1] > 1):
        raise UsageError("this game has no turn, which is followed by one last card. Use +river")
    return len(deals) - (settings.round == "turn")


class Searcher(RangePolicy, RealPlayer):
    game: Poker
    search_round: int
    batch_limit = 32  # so that a hand's solution is still kept at its next decision

    def __init__(self, network: Policy, settings: SearchSettings) -> None:
        super().__init__(network.game, f"{network.name}{settings}", network.iteration)
        self.network, self._settings, self.notes = network, settings, network.notes
        self._by_ranges = by_ranges(network)
        self.search_round = first_searched(self.game, settings)
        self.usual_hands = 1000 if settings.round == "river" else 100
        self._translator, self._start = Translator(network), RealHand.start(self.game.rules)
        heads_up = {"players": 2, "stack": self.game.parameters.stack[:1]}
        self._cards = Poker(self.game.parameters.model_copy(update=heads_up))
        self._solved = lru_cache(_SOLUTIONS_KEPT)(self._solve)

    def searches(self, real: RealHand) -> bool:
        """From its round on, if only two seats were in the hand when the round began."""
        return real.round >= self.search_round and len(real.start_of(real.round).live) == 2

    def strategy(self, real: RealHand, board: Board) -> Floats:
        if not self.searches(real):
            return self._translator.strategy(real, board)
        return self._decision(real, board).strategy(real, self.game.actions)

    def reach(self, real: RealHand, seat: int, board: Board) -> Floats:
        if not self.searches(real) or seat not in real.live:
            return self._translator.reach(real, seat, board)
        return self._decision(real, board).reaches[seats_of(real).index(seat)]

    def at_keys(self, keys: Keys) -> Doubles:
        game, strategy = self.game, np.zeros((len(keys), self.game.actions))
        late = np.flatnonzero(self._is_late(keys))
        decisions, hands = game.split(keys[late])
        # Whatever the hand, a board gets the same suits, and so the same solution.
        boards, holdings = game.boards_and_holdings(hands)
        groups = group_keys(np.hstack([boards, decisions]))
        by_group = np.split(groups.of_row.argsort(), np.bincount(groups.of_row).cumsum()[:-1])
        for group in np.lexsort(groups.keys.T[::-1]):
            rows = by_group[group]
            real = self._start.after_actions(history_of(signed(decisions[rows[0]])))
            if self.searches(real):
                played = self.strategy(real, tuple(boards[rows[0], : real.round].tolist()))
                strategy[late[rows]] = played[:, np.searchsorted(game.holdings, holdings[rows])].T
        if (unsearched := ~strategy.any(axis=1)).any():
            strategy[unsearched] = self.network.at_keys(keys[unsearched])
        return strategy / strategy.sum(axis=1, keepdims=True)

    def at_legal(self, decisions: Keys, hands: Indices) -> Floats:
        if self._is_late(decisions)[0]:
            return super().at_legal(decisions, hands)
        return self._by_ranges.at_legal(decisions, hands)

    def holding(self, hands: Indices) -> RangePlayer:
        early, late = self._by_ranges.holding(hands), super().holding(hands)
        return lambda key, chosen: (late if self._is_late(key[None])[0] else early)(key, chosen)

    def _is_late(self, keys: Keys) -> Mask:
        return signed(keys)[:, 0] >> ROUND_SHIFT & 3 >= self.search_round

    def _decision(self, real: RealHand, board: Board) -> SolvedDecision:
        if real.opens_round:
            return self._solved(real, board, None)
        return self._after_last_move(real, board)

    def _after_last_move(self, real: RealHand, board: Board) -> SolvedDecision:
        before, total = real.earlier[-1], real.moves[-1]
        decision = self._decision(before, board[: before.round]).after(total)
        decision = decision or self._solved(before, board, total).after(total)
        assert decision
        return decision

    def _solve(self, real: RealHand, board: Board, extra: int | None) -> SolvedDecision:
        if extra:
            reaches = self._decision(real, board).reaches
        elif self.searches(real.earlier[-1]):
            possible = self.game.holdings & sum(board) == 0
            reaches = [reach * possible for reach in self._after_last_move(real, board).reaches]
        else:
            reaches = [self._translator.reach(real, seat, board) for seat in seats_of(real)]
        return solve_round(self._cards, real, board, reaches, extra, self._settings.limits)
