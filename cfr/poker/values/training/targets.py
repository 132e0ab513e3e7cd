"""Making training spots. Each starts from ranges that a solver asked the networks about.

A turn, and the point before a river card, are solved exactly. A flop is solved down to the network
before the turn card. The other two points before a card are means of the next network over cards.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from cfr.networks.spec import Weights
from cfr.poker.solver.by_ranges import RangeSolver
from cfr.poker.values.inference import ValueNetwork
from cfr.poker.values.leaves import ValueLeaves
from cfr.poker.values.matchup import match_up
from cfr.poker.values.networks import Stage
from cfr.poker.values.over_deals import mean_over_deals
from cfr.poker.values.stakes import SCALE, describe_stakes, stakes_at
from cfr.poker.values.training.ranges import draw_ranges, thin_ranges, thinned
from cfr.poker.values.training.spots import Rows, as_rows, see
from cfr.poker.values.training.tables import POT, draw_depth, draw_rules, round_on
from cfr.poker.walks.walk import Subgame
from games.common.lanes import LANES
from games.game import Doubles, Floats, Indices
from games.poker.engine.betting import CALL, first_decision
from games.poker.public.symmetry import Range
from games.poker.public.tree import PublicTree
from games.poker.spot.game import FromBoard

_ASKING_ITERATIONS = 16
_WIDER = 3  # times the hands of a spot, in the solve whose questions give its ranges
# Of one solve's questions, by the cards on its board.
_SOLVED_A_HAND, _AVERAGED_A_HAND = {0: 12, 3: 8, 4: 4}, {0: LANES, 3: 2 * LANES, 4: 0}
_FLOPS_A_MEAN = 34
_USUAL_NODES = 200  # a larger tree is often drawn again, or a few would take all the time
_UNSETTLED = 0.02  # of the stakes' scale: what best responses may gain in a spot that is kept
_LEAST_REACH = 0.01  # of both ranges, at a deal whose values come free with a turn's

# Work is counted, and not timed, so that a run repeats exactly. Its unit is one hand at one node
# of an exact solve. These are for an iteration, a board beside its nodes, and a network's answer.
_AN_ITERATION, _A_BOARD, _AN_ANSWER = 200_000, 32, 300


class Made(NamedTuple):
    rows: dict[Stage, Rows]
    work: float
    solved: int = 1  # spots


class Asked(NamedTuple):
    """Both ranges at the end of a round."""

    ranges: list[Range]
    depth: float


class _Listener(ValueLeaves):
    questions: list[tuple[float, Sequence[Floats], float]]  # with how much each matters

    def heard(self, leaves: Indices, ranges: list[Floats], masses: list[Floats]) -> None:
        lateness = 1 + len(self.questions) / len(self.depths)
        weights = lateness * ((masses[0] + 0.02) * (masses[1] + 0.02)) ** 0.35
        self.questions += zip(weights, zip(*ranges, strict=True), self.depths[leaves], strict=True)


class SpotMaker:
    def __init__(self, deck: Indices, hands: int, weights: Weights, rng: Generator) -> None:
        self._deck, self._hands, self._rng = deck, hands, rng
        self._networks = {stage: ValueNetwork(weights, stage) for stage in Stage}

    def from_board(self, cards: int) -> Iterator[Made]:
        """Endlessly, the spots that follow a round of betting on boards of so many cards."""
        while True:
            board = self._deal(0, cards)
            questions, work = self._ask(board)
            averaged = questions[: _AVERAGED_A_HAND[cards]]
            for place, (ranges, depth) in enumerate(questions[: _SOLVED_A_HAND[cards]]):
                if some := averaged[place * LANES : (place + 1) * LANES]:
                    yield self._mean_over_cards(board, some)
                dealt = board | self._deal(board, (3, 1, 0)[round_on(board)])
                made = self.solve(dealt, ranges, depth, is_before_card=cards == 4)
                yield made._replace(work=made.work + work * (place == 0))

    def from_nothing(self) -> Made:
        """A turn whose ranges owe nothing to the networks."""
        board = self._deal(0, 4)
        return self.solve(board, self._ranges(board), draw_depth(self._rng))

    def solve(
        self, board: int, ranges: Sequence[Range], depth: float, is_before_card: bool = False
    ) -> Made:
        """With new menus, from the start or else from the end of the board's round."""
        thin = thin_ranges(board, ranges, self._hands, self._rng)
        is_exact = board.bit_count() == 4
        game, subgame = self._table(board, thin, depth, is_before_card, is_exact)
        tree, nodes = subgame.tree, len(subgame.tree.round)
        leaves = (
            None if is_exact else ValueLeaves(game, subgame, self._networks[Stage.after(board)])
        )
        solver = RangeSolver(game, subgame=subgame, leaves=leaves, threads=1)
        solver.prepare()
        for _ in range(min(160, round(40 + nodes * math.log1p(depth) / 10))):
            solver.iterate()

        weights, rows = [own.weights[None] for own in thin], {}
        if not is_before_card:
            stage = Stage.TURN if is_exact else Stage.FLOP
            rows[stage] = self._solved_rows(solver, tree, np.zeros(1, np.int64), weights, 0)
        if is_exact:
            deals, arriving = tree.rounds[0].deals, [solver.reach_at_deals(seat) for seat in (0, 1)]
            is_usual = np.minimum(*(reach.sum(axis=1) for reach in arriving)) > _LEAST_REACH
            usual = np.flatnonzero(is_usual)[:LANES]
            reaches = [reach[usual].astype(np.float64) for reach in arriving]
            rows[Stage.BEFORE_RIVER] = self._solved_rows(solver, tree, deals[usual], reaches, 1)
        each = (nodes + _A_BOARD) * (len(self._deck) - 4) if is_exact else self._asking(tree)
        return Made(rows, solver.iteration * (_AN_ITERATION + self._hands * each))

    def _table(
        self,
        board: int,
        ranges: Sequence[Range],
        depth: float,
        is_before_card: bool,
        is_exact: bool,
    ) -> tuple[FromBoard, Subgame]:
        while True:
            rules = draw_rules(board, depth, self._rng)
            root = first_decision(rules)[0]
            if is_before_card:  # all that is left of the round is a check
                root["seat"], root["pending"], root["legal"] = 1, 1 << 1, 1 << CALL
            tree = PublicTree(rules, root=root, one_round=not is_exact)
            if self._rng.random() < (_USUAL_NODES / len(tree.round)) ** 1.5:
                game = FromBoard(rules, self._deck, ranges)
                return game, Subgame.of(game, tree)

    def _solved_rows(
        self,
        solver: RangeSolver,
        tree: PublicTree,
        nodes: Indices,
        reaches: list[Doubles],
        round_: int,
    ) -> Rows:
        """Hands outside a range play badly, so values are a best response's, less its mean gain."""
        game, masses = solver.game, [reach.sum(axis=1, keepdims=True) for reach in reaches]
        stakes = stakes_at(game.rules, tree, nodes, round_)[0]
        holdings = [own.holdings for own in game.ranges]
        sides = match_up(self._deck, int(game.rules["first_board"]), holdings)
        if not len(nodes):
            return as_rows([], [], stakes, self._hands)
        seen = see(sides, [reach / mass for reach, mass in zip(reaches, masses, strict=True)])
        values, gains = [], np.zeros(len(nodes))
        for seat, own in enumerate(seen):
            chips = np.array(solver.values_at(seat, nodes)) / (own.met * masses[1 - seat] + 1e-20)
            stake, share = tree.flat.stake[seat, nodes, None], tree.flat.share[seat, nodes, None]
            played, best = ((chips - share) / stake + 1) / 2 - own.equity
            gain = ((best - played) * own.shares).sum(axis=1)
            values.append(best - gain[:, None])
            gains += gain / 2
        is_kept = gains < _UNSETTLED * stakes[0, :, SCALE]
        return as_rows(seen, values, stakes, self._hands, is_kept)

    def _ask(self, board: int) -> tuple[list[Asked], float]:
        """Some of what a short solve of the board's round asks, and the work that it took."""
        rng, hands = self._rng, _WIDER * self._hands
        ranges = thin_ranges(board, self._ranges(board), hands, rng)
        game, subgame = self._table(board, ranges, draw_depth(rng, 1 if board else 3), False, False)
        leaves = _Listener(game, subgame, self._networks[Stage.after(board)])
        leaves.questions, solver = [], RangeSolver(game, subgame=subgame, leaves=leaves, threads=1)
        solver.prepare()
        for _ in range(_ASKING_ITERATIONS):
            solver.iterate()
        asked = leaves.questions
        order = np.argsort(rng.exponential(size=len(asked)) / [weight for weight, *_ in asked])
        questions = [
            Asked(
                [
                    Range(holdings, reach[side.kind_of].astype(np.float64))
                    for holdings, reach, side in zip(
                        leaves.holdings, reaches, leaves.sides, strict=True
                    )
                ],
                depth,
            )
            for _, reaches, depth in (asked[at] for at in order[: 2 * LANES])
        ]
        return questions, _ASKING_ITERATIONS * (_AN_ITERATION + hands * self._asking(subgame.tree))

    def _mean_over_cards(self, board: int, questions: Sequence[Asked]) -> Made:
        rng, holdings, reaches = self._rng, [], []
        for seat, (wide, _) in enumerate(questions[0].ranges):
            weights = np.array([one.ranges[seat].weights for one in questions])
            places, kept = thinned(board, wide, weights, self._hands, rng)
            holdings.append(wide[places])
            reaches.append(kept)
        by_question = [
            describe_stakes(
                draw_rules(board, depth, rng), 1, np.array([POT]), np.array([depth * POT])
            )
            for _, depth in questions
        ]
        stakes = np.concatenate(by_question, axis=1)
        cards = 1 << self._deck[board >> self._deck & 1 == 0]
        deals = cards if board else self._flops()
        network = self._networks[Stage.TURN if board else Stage.FLOP]
        values = mean_over_deals(network, self._deck, board, deals, holdings, reaches, stakes)
        rows = as_rows(
            see(match_up(self._deck, board, holdings), reaches), values, stakes, self._hands
        )
        each = _AN_ITERATION * (2 if board else 8) + 2 * self._hands * len(questions) * _AN_ANSWER
        return Made({Stage.after(board): rows}, len(deals) * each, solved=0)

    def _asking(self, tree: PublicTree) -> float:
        """The work of an iteration on one round, for each hand."""
        return 4 * _AN_ANSWER * (5 + len(tree.rounds[0].deals) / 2)

    def _ranges(self, board: int) -> list[Range]:
        return draw_ranges(self._deck, board, 0.5 if board.bit_count() == 3 else 1.3, self._rng)

    def _deal(self, board: int, cards: int) -> int:
        left = self._deck[board >> self._deck & 1 == 0]
        return int((1 << self._rng.permutation(left)[:cards]).sum())

    def _flops(self) -> Indices:
        """Cut from shuffled decks, so that each card comes about equally often."""
        decks = self._rng.permuted(np.tile(1 << self._deck, (_FLOPS_A_MEAN, 1)), axis=1)
        return decks[:, len(self._deck) % 3 :].reshape(-1, 3).sum(axis=1)[:_FLOPS_A_MEAN]
