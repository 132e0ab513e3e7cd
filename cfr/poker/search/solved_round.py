"""One round of a real hand, solved from a decision on, and a place in that solution."""

import math
from collections.abc import Iterator, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from cfr.networks.spec import Weights
from cfr.parallel import Spread, kernel_threads
from cfr.poker.range_policy import with_doubt
from cfr.poker.search.carried import Carried
from cfr.poker.search.lookahead import Horizon, lookahead, seats_of
from cfr.poker.search.settings import SearchSettings
from cfr.poker.solver.by_ranges import RangeSolver, solve_subgame
from cfr.poker.values.leaves import RARE
from cfr.poker.values.rounds import MIXING, leaves_of
from cfr.poker.walks.boards import Boards, SeatHands
from cfr.poker.walks.passes import PLAYED
from cfr.poker.walks.walk import Leaves, PolicyWalk, Subgame, from_tables
from cfr.solvers.iterations import RANGE_VARIANTS, Limits
from games.game import Doubles, Floats
from games.poker.game import Poker
from games.poker.public.symmetry import share_apart
from games.poker.real.hand import Board, RealHand, by_round
from games.poker.spot.game import FromBoard
from games.poker.table import PokerTable

_ITERATIONS_BY_NETWORKS = {0: 64, 3: 100, 4: 80}  # by the cards on the board
_LIMITS = {Horizon.NOTHING: Limits(1000, accuracy=0.4), Horizon.LAST_CARD: Limits(150)}
# So short a solve gets a quarter nearer to an equilibrium if it forgets less.
_BRIEF = RANGE_VARIANTS["discounted"]._replace(positive=lambda t: t**2 / (t**2 + 2))
_HARDLY = 1e-6  # in the ranges, every hand makes every move so often
_LEAST_REACH = 1e-3  # with less, a hand's average strategy is that of the first iterations
_LEAST_MET = 1e-3  # of the other's range; against less, a value would be rounding


class Arrival(NamedTuple):
    """Where a solve starts. The lists are by the tree's seat."""

    real: RealHand
    board: Board
    reaches: Sequence[Floats]
    carried: Sequence[Carried]
    extra: int | None  # a move beside the menu


class SolvedRound:
    """Its two seats are `seats_of` the hand."""

    def __init__(
        self,
        game: PokerTable,
        arrival: Arrival,
        horizon: Horizon,
        weights: Weights,
        settings: SearchSettings,
    ) -> None:
        real, board, reaches, self._carried, extra = arrival
        rules, self.tree = lookahead(real, extra, horizon)
        ranges = [game.ranges[seat] for seat in seats_of(real)]
        self._game, self._weights = FromBoard(rules, game.deck, ranges), weights
        self._is_quick = isinstance(game, Poker)  # a spot's ranges may be too odd to merge
        self.horizon, self.stack, self._reaches = horizon, real.effective_stack, reaches
        possible = [dealt * (holdings & sum(board) == 0) for holdings, dealt in ranges]
        known = [reach * own for reach, own in zip(reaches, possible, strict=True)]
        held = list(map(with_doubt, known, possible))
        self._known = [
            own / (own.max() or 1) + _HARDLY**2 * one for own, one in zip(known, held, strict=True)
        ]
        self._subgame = Subgame(self.tree, by_round(board, int(rules["first_board"])), held)
        if horizon is Horizon.NETWORKS:
            cards = int(self._subgame.board.sum()).bit_count()
            usual, variant = Limits(_ITERATIONS_BY_NETWORKS[cards]), _BRIEF
        else:
            usual, variant = _LIMITS[horizon], RANGE_VARIANTS["discounted"]
        with kernel_threads() as spread:
            leaves = self._leaves(spread, MIXING)
        solved = solve_subgame(
            self._game, settings.limits(usual), self._subgame, leaves, variant=variant
        )
        self._gaps, self._shares = self._gaps_of(solved), solved.first_round(_LEAST_REACH)

    @property
    def root(self) -> "SolvedDecision":
        return SolvedDecision(self, self._reaches)

    def by_move(self, node: int) -> Floats:
        flat = self.tree.flat
        shares = self._shares[flat.kind[node]][flat.row[node] :][: flat.children[node]]
        return shares / shares.sum(axis=0).clip(1)

    def carried(self, node: int) -> list[Carried]:
        """By seat, for a solve from there."""
        forgone, reaches = [own.forgone for own in self._carried], list(self._subgame.weights)
        for below, seat, played in reversed(list(self._way_back(node))):
            met = self._met(seat, reaches[1 - seat])
            forgone[seat] = forgone[seat] + np.nan_to_num(self._gaps[below] / met)
            reaches[seat] = reaches[seat] * played
        return [
            own._replace(forgone=more) for own, more in zip(self._carried, forgone, strict=True)
        ]

    def values(self, seat: int, nodes: Sequence[int]) -> Doubles:
        """[nodes, H] each hand's payoff from there, or NaN if it blocks the other's range.

        The horizon must not be the last card.
        """
        flat, other = self.tree.flat, 1 - seat
        played = [np.zeros_like(own) for own in self._shares]
        for node in self.tree.decisions:
            rows = slice(flat.row[node], flat.row[node] + flat.children[node])
            played[flat.kind[node]][rows] = self.by_move(node) + _HARDLY

        def table(_boards: Boards, acting: int, held: SeatHands) -> Floats:
            return played[acting][:, held.places].ravel()

        def met(node: int) -> Doubles:
            moves = (played for _, acting, played in self._way_back(node) if acting == other)
            return self._met(seat, reduce(np.multiply, moves, self._known[other]))

        with kernel_threads() as spread:
            subgame = self._subgame._replace(weights=self._known)
            walk = PolicyWalk(self._game, subgame, math.inf, self._leaves(spread))
            sums = walk.values(from_tables(table), [seat], [PLAYED], spread, np.array(nodes))
        return sums[seat][0] / np.array(list(map(met, nodes)))

    def _way_back(self, node: int) -> Iterator[tuple[int, int, Floats]]:
        """Each node on it, the seat whose move led there, and how often its hands make that."""
        flat = self.tree.flat
        while node:
            above = self.tree.parent[node]
            yield node, flat.kind[above], self.by_move(above)[node - flat.child[above]] + _HARDLY
            node = above

    def _met(self, seat: int, reach: Doubles) -> Doubles:
        """[H] of the other's reach, or NaN for a hand that blocks it."""
        theirs = self._game.ranges[1 - seat]._replace(weights=reach)
        share = share_apart(self._game.ranges[seat].holdings, theirs)
        return np.where(share > _LEAST_MET, share, np.nan) * reach.sum()

    def _gaps_of(self, solved: RangeSolver) -> dict[int, Floats]:
        """By node, what the move to it gives up beside the best, summed over the other's reach."""
        tree, gaps = self.tree, dict[int, Floats]()
        nodes = np.arange(tree.rounds[tree.round[0]].last)
        for seat in (0, 1):
            best = solved.values_at(seat, nodes).best
            own = nodes[1:][tree.flat.kind[tree.parent[nodes[1:]]] == seat]
            gaps |= dict(zip(own.tolist(), best[tree.parent[own]] - best[own], strict=True))
        return gaps

    def _leaves(self, spread: Spread, mixing: float = 0.0) -> Leaves | None:
        if self.horizon is not Horizon.NETWORKS:
            return None
        return leaves_of(self._game, self._subgame, self._weights, spread, self._is_quick, mixing)


class SolvedDecision(NamedTuple):
    solved: SolvedRound
    reaches: Sequence[Floats]  # by the tree's seat
    node: int = 0

    @property
    def shares_left(self) -> list[float]:
        """Of each seat's range at the root."""
        pairs = zip(self.reaches, self.solved.root.reaches, strict=True)
        return [float(now.sum() / (first.sum() or 1)) for now, first in pairs]

    @property
    def filled_reaches(self) -> list[Floats]:
        """To solve on from. What is left in a line that a seat gave up is chance, and no range."""
        parts = zip(self.reaches, self.solved.root.reaches, self.shares_left, strict=True)
        return [now + first * max(0, RARE - share) for now, first, share in parts]

    @property
    def carried(self) -> list[Carried]:
        return self.solved.carried(self.node)

    def after(self, total: int) -> "SolvedDecision | None":
        """None if the tree lacks that move."""
        tree, node = self.solved.tree, self.node
        if (move := min(total, self.solved.stack)) not in (moves := tree.moves(node)):
            return None
        index, seat, reaches = moves.index(move), tree.flat.kind[node], list(self.reaches)
        reaches[seat] = reaches[seat] * (self.solved.by_move(node)[index] + _HARDLY)
        return self._replace(reaches=reaches, node=int(tree.flat.child[node]) + index)

    def strategy(self, real: RealHand, actions: int) -> Floats:
        """[A, H] over the offers of the real hand that is at this decision."""
        solved, offers = self.solved, real.offers.items()
        action_of = {min(total, solved.stack): action for action, total in offers}
        by_move = solved.by_move(self.node)
        strategy = np.zeros((actions, by_move.shape[1]), np.float32)
        np.add.at(strategy, [action_of[move] for move in solved.tree.moves(self.node)], by_move)
        return strategy
