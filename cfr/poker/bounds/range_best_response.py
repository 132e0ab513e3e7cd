"""Exact best response in heads-up poker, by ranges: in the whole game, or in sampled subgames.

The subgame bound is what a seat gains if it follows the policy up to a round, then responds best.
The policy plays itself up to that round. The response there is exact, against the true range.
"""

import math
import time
from functools import partial

import numpy as np

from cfr.algorithms.settings import AlgorithmSettings
from cfr.draws import sample_actions
from cfr.evaluators.best_response import Exploitability
from cfr.evaluators.estimate import Estimate
from cfr.evaluators.evaluator import Evaluator, Measurement, Training
from cfr.evaluators.match import usual_hands
from cfr.evaluators.registry import MethodSettings
from cfr.parallel import Spread, Threads
from cfr.poker.range_policy import RangePolicy, by_ranges
from cfr.poker.solver.range_table import RangeTable
from cfr.poker.walks.boards import Boards, SeatHands
from cfr.poker.walks.deals import card_words
from cfr.poker.walks.walk import PolicyWalk, RangeWalk, Responses, Subgame, from_tables
from cfr.policies.bots import make_bot
from cfr.policies.policy import Policy
from games.common.errors import UsageError
from games.game import Doubles, Floats, Game, States
from games.poker.engine.batches import as_hands
from games.poker.engine.betting import decision_after
from games.poker.engine.infosets import history_of
from games.poker.game import Poker, require_heads_up
from games.poker.parameters import MAX_ROUNDS
from games.poker.public.tree import PublicTree
from games.poker.real.hand import RealHand
from games.poker.table import PokerTable, signed
from games.tree import CannotEnumerateError

MAX_QUERIES = 5 * 10**9
_SLOW_FOR_ANY_POLICY = 10**9  # queries
_WALK_SECONDS = 3e-8  # for a query, apart from the policy's answer, on a 2 GHz core
_TIMED_DECISIONS = 4  # of a policy with many networks

_LEAST_GROUPS = 40  # the interval rests on their number
_HANDS_A_GROUP = 200  # of which one is solved
_GROUPS_A_CHUNK = 500

BoardLine = tuple[tuple[int, ...], tuple[int, ...]]  # the board by round, and the actions so far


class RangeBestResponse(PolicyWalk):
    infosets = None  # there are too many to list

    def __init__(self, game: PokerTable, subgame: Subgame | None = None) -> None:
        super().__init__(game, subgame, MAX_QUERIES)
        self._subgame = subgame

    def exploitability(self, policy: Policy, threads: Threads) -> Exploitability:
        ranged = by_ranges(policy)
        # A search is asked board by board, so that progress shows and both seats share its solves.
        walk = self if ranged.search_round is None else RangeWalk(self.game, 1, self._subgame)
        walk.prepare(threads.report)
        self.state_cost(ranged, self.queries, threads)
        if ranged.search_round is not None:
            threads.report(
                f"The player must search {self._solves(ranged.search_round):,} subgames", 0
            )
        asked = [sum(map(len, by_seat)) for by_seat in self._asked]
        total, answered = int(np.dot(asked, self.boards)), list[int]()

        def table(boards: Boards, seat: int, held: SeatHands) -> Floats:
            found = self._table(ranged, boards, seat, held)
            answered.append(len(self._asked[boards.round][seat]) * len(boards.cards))
            return found

        spread = partial(threads.map, "best response", progress=lambda: sum(answered) / total)
        chips = walk.per_hand(walk.root_values(from_tables(table), spread))
        return Exploitability(*chips.times(self.game.unit.per_payoff / self.game.scale))

    def _solves(self, first_round: int) -> int:
        """One for each board and each line that reaches a round with chips behind."""
        kinds = (self.tree.flat.kind[part.roots] for part in self.tree.rounds)
        lines = [np.isin(kind, (0, 1)).sum() for kind in kinds][: self.last_round + 1]
        return int(np.dot(lines[first_round:], self.boards[first_round:]))

    def responses(self, policy: RangePolicy, spread: Spread = map) -> Responses:
        return self.per_hand(self.root_values(self.strategies(policy), spread))

    def state_cost(self, policy: RangePolicy, queries: int, threads: Threads) -> None:
        """Of so many queries like its own, if networks answer them or they are very many."""
        has_networks = policy.iteration and not isinstance(policy, RangeTable)
        if policy.search_round is not None:  # its time goes into solving, and not into queries
            return
        if (queries and has_networks) or queries > _SLOW_FOR_ANY_POLICY:
            threads.report(self._cost(policy, queries, threads.most), 0)

    def _cost(self, policy: RangePolicy, queries: int, threads: int) -> str:
        boards = self.first
        while boards.round < self.last_round:
            boards = boards.later[-1]
        held = boards.seat_hands()[0]
        hands = boards.card_words(held)[: held.counts[0]]
        decisions = self._asked[boards.round][0][: None if policy.passes == 1 else _TIMED_DECISIONS]
        policy.at_legal(decisions[: None if policy.passes == 1 else 1], hands)  # compiles
        started = time.perf_counter()
        policy.at_legal(decisions, hands)
        share = queries / len(decisions) / len(hands)
        minutes = ((time.perf_counter() - started) * share + queries * _WALK_SECONDS) / threads / 60
        networks = "1 network" if policy.passes == 1 else f"{policy.passes:,} networks"
        asked = f"{networks} a seat" if policy.iteration else "the policy"
        return (
            f"This asks {asked} about {queries:,} hands, and may take about"
            f" {math.ceil(minutes):,} min"
        )


class SubgameBound(Evaluator):
    measure = "lower_bound"
    title = "best response in sampled subgames"
    options = ("hands", "seed", "first_round")
    game: Poker

    def __init__(
        self, game: Game, settings: MethodSettings, training: Training = AlgorithmSettings
    ) -> None:
        super().__init__(require_heads_up(game, "the subgame bound"), settings, training)
        rounds = self.game.parameters.rounds
        self._round = settings.first_of(rounds, usual=rounds)
        self._root = RealHand.start(self.game.rules)
        self._require_bearable()

    def evaluate(self, policy: Policy, threads: Threads) -> Measurement:
        ranged = by_ranges(policy)
        # Most hands are only played up to the round, so a search from there on costs little.
        searches_early = ranged.search_round in range(self._round)
        hands = self.settings.hands or usual_hands(self.game, *[policy] * searches_early)
        size = min(_HANDS_A_GROUP, hands // _LEAST_GROUPS)
        groups, rng = math.ceil(hands / size), np.random.default_rng(self.settings.seed)
        chunks = np.diff([*range(0, groups, _GROUPS_A_CHUNK), groups]).tolist()
        drawn = [one for chunk in chunks for one in self._draw(policy, chunk, size, rng)]
        gains = self._gains(ranged, sorted({line for line, _ in drawn}), threads)
        by_group = np.zeros(groups)  # a group whose hands all end early has no gain
        by_group[: len(drawn)] = [gains[line] * weight for line, weight in drawn]
        return Measurement(Estimate.of(by_group * self.game.unit.per_payoff), groups * size)

    def _require_bearable(self) -> None:
        """The passive line leaves the most chips behind, so its subgame is the largest."""
        caller, number = make_bot(self.game, "always-call"), self._round + 1
        if not (drawn := self._draw(caller, 1, 1, np.random.default_rng(0))):
            raise UsageError(f"nobody bets in round {number} of this game. Use the method exact")
        try:
            self._responder(drawn[0][0])
        except CannotEnumerateError as error:
            raise UsageError(
                f"a subgame from round {number} is too large, as {error.reason}. Choose a later"
                " first round"
            ) from None

    def _draw(
        self, policy: Policy, groups: int, size: int, rng: np.random.Generator
    ) -> list[tuple[BoardLine, float]]:
        """From each group, one hand that gets to the round, and the share that it stands for.

        Gains grow with the pot, so a hand is drawn in proportion to its pot.
        """
        states, arrived = self._play(policy, groups * size, rng)
        pots = (as_hands(states)["committed"].sum(axis=1) * arrived).reshape(groups, size)
        drawn = []
        for group in np.flatnonzero(pots.any(axis=1)):
            chances = pots[group] / pots[group].sum()
            hand = rng.choice(size, p=chances)
            drawn.append((self._line(states[group * size + hand, None]), 1 / size / chances[hand]))
        return drawn

    def _play(self, policy: Policy, count: int, rng: np.random.Generator) -> tuple[States, Doubles]:
        """Each hand at the start of the round, and 1 if it got there or else 0."""
        game, player = self.game, policy.begin_episodes(count, rng)
        states, arrived = game.start(rng.random(count)), np.ones(count)
        while len(early := np.flatnonzero(arrived * (as_hands(states)["round"] < self._round))):
            strategy = player(early, game.keys(states[early])).astype(np.float32)
            actions = sample_actions(strategy, np.arange(len(early)), rng.random(len(early)))
            states[early], _, done = game.step(states[early], actions, np.zeros(len(early)))
            arrived[early[done]] = 0
        return states, arrived

    def _line(self, state: States) -> BoardLine:
        hand, key = as_hands(state)[0], signed(self.game.keys(state))
        board = hand["board"] * (np.arange(MAX_ROUNDS) <= self._round)
        return tuple(board.tolist()), history_of(key[0])

    def _gains(
        self, policy: RangePolicy, lines: list[BoardLine], threads: Threads
    ) -> dict[BoardLine, float]:
        """In chips, as the mean over seats."""
        if lines:
            queries = sum(self._responder(line).queries for line in lines)
            self._responder(lines[0]).state_cost(policy, queries, threads)
        gains = threads.map(self.title, partial(self._gain, policy), lines)
        return dict(zip(lines, gains, strict=True))

    def _gain(self, policy: RangePolicy, line: BoardLine) -> float:
        return Exploitability(*self._responder(line, policy).responses(policy)).exploitability

    def _responder(self, line: BoardLine, policy: RangePolicy | None = None) -> RangeBestResponse:
        """Against the ranges that the policy brings here, or else against all holdings."""
        game, real, board, actions = self.game, self._root, np.array(line[0]), line[1]
        possible = np.flatnonzero(game.holdings & board.sum() == 0)
        weights = np.zeros((2, len(game.holdings)))
        weights[:, possible] = 1
        for place, action in enumerate(actions):
            if policy:
                hands = card_words(board[None], game.holdings[None, possible], real.round)[0]
                played = policy.at_legal(game.decision_key(actions[:place]), hands)
                weights[real.seat, possible] *= played[list(real.offers).index(action)]
            real = real.children[action]
        weights /= weights.max(axis=1, keepdims=True)
        tree = PublicTree(game.rules, root=decision_after(game.rules, actions)[0])
        return RangeBestResponse(game, Subgame(tree, board, list(weights)))
