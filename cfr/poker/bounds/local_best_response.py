"""Local best response (Lisý and Bowling 2017): a lower bound on exploitability in heads-up poker.

The responder knows the policy's range. It takes the action that is worth most if, afterwards, the
policy can only fold or call and the hand is checked down. Many hands share each board, so that the
policy is asked about a board's holdings once for all of them.
"""

import math
import re
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from cfr.algorithms.settings import AlgorithmSettings
from cfr.draws import sample_actions
from cfr.evaluators.estimate import Estimate
from cfr.evaluators.evaluator import Evaluator, Measurement, Training
from cfr.evaluators.match import self_play, usual_hands
from cfr.evaluators.registry import MethodSettings
from cfr.parallel import Threads
from cfr.poker.range_policy import RangePolicy, by_ranges
from cfr.poker.search.searcher import Searcher, at_table
from cfr.poker.walks.deals import against_ranges, card_words, deal_boards, deal_holdings, equities
from cfr.policies.policy import Policy
from games.common.errors import UsageError
from games.game import Doubles, Floats, Game, Indices, Keys, Mask
from games.poker.engine.betting import FIRST_RAISE, FOLD, FOLDS
from games.poker.engine.hand_rank import hand_ranks
from games.poker.engine.showdown import heads_up_stakes
from games.poker.game import Poker, require_heads_up
from games.poker.real.hand import RealHand
from games.poker.real.translation import actions_on_menu
from games.poker.spelling import ALL_IN, LARGEST_BARE_FRACTION, read_size

_LEAST_BOARDS = 500  # the interval rests on their number
_MOST_DEALS_A_BOARD = 100
_BOARDS_A_CHUNK = 50
# With bets off the menu, the policy is asked board by board, and it may solve each time.
_HANDS_TRANSLATED, _HANDS_SOLVED, _BOARDS_A_REAL_CHUNK = 10_000, 100, 10


class LocalBestResponse(Evaluator):
    measure = "lower_bound"
    title = "local best response"
    options = ("hands", "seed", "bets", "first_round")
    game: Poker

    def __init__(
        self, game: Game, settings: MethodSettings, training: Training = AlgorithmSettings
    ) -> None:
        super().__init__(require_heads_up(game, self.title), settings, training)
        self.first_round = settings.first_of(self.game.parameters.rounds, usual=1)
        self._actions, self._sizes = _raises_named(self.game, settings.bets)
        self._root = RealHand.start(self.game.rules)
        self.key_of, self.after = cache(self._key_of), cache(RealHand.after)

    def evaluate(self, policy: Policy, threads: Threads) -> Measurement:
        """Each deal is played from both seats."""
        player, seed = at_table(policy), self.settings.seed
        usual, a_chunk = usual_hands(self.game, policy), _BOARDS_A_CHUNK
        if self._sizes:
            usual = min(usual, _HANDS_SOLVED if player.may_solve else _HANDS_TRANSLATED)
        if self._sizes or player.search_round is not None:
            a_chunk = _BOARDS_A_REAL_CHUNK
        hands = self.settings.hands or usual
        deals = min(_MOST_DEALS_A_BOARD, max(1, hands // (2 * _LEAST_BOARDS)))
        boards = max(2, math.ceil(hands / (2 * deals)))
        sizes = np.diff([*range(0, boards, a_chunk), boards]).tolist()
        chunks = list(zip(sizes, np.random.default_rng(seed).spawn(len(sizes)), strict=True))
        game, cards = self.game, sum(self.game.parameters.board)
        unseen = equities(game.holdings, game.holdings, 0, cards, game.deck)
        if policy.passes > 1:
            threads.report(f"Each query of this policy runs {policy.passes:,} networks", 0)
        ranged = by_ranges(policy)

        def play(chunk: tuple[int, np.random.Generator]) -> Doubles:
            dealt = _Chunk(self, ranged, player, unseen, deals, *chunk)
            won = [dealt.play(self._root, seat) for seat in (0, 1)]
            return np.reshape(won, (2, -1, deals)).mean(axis=(0, 2))

        by_board = np.concatenate(list(threads.map(self.title, play, chunks)))
        bound = Estimate.of(by_board * game.unit.per_payoff)
        if not game.parameters.is_zero_sum:  # the gain is over what the policy wins from itself
            alone = Estimate.of(self_play(policy, self.settings).mean(axis=1))
            width = math.hypot(bound.ci95, alone.known_ci95 or 0)  # the rake may never vary
            bound = Estimate(bound.mean - alone.mean, width)
        return Measurement(bound, 2 * deals * boards)

    def raises(self, node: RealHand) -> list[int]:
        totals = {node.offers[action] for action in self._actions & node.offers.keys()}
        totals |= {node.raise_by(size) for size in self._sizes if node.may_raise}
        return sorted(totals)

    def _key_of(self, node: RealHand) -> Keys | None:
        actions = actions_on_menu(self.game.rules, node)
        return None if actions is None else self.game.decision_key(actions)[0]


class _Arrivals(NamedTuple):
    """The hands that reached one betting node, on R different boards."""

    hands: Indices
    rows: Indices  # each hand's, among the R
    boards: Indices  # [R]
    reach: Floats  # [R, holdings] the policy's

    def only(self, chosen: Mask) -> tuple["_Arrivals", Indices]:
        kept, rows = np.unique(self.rows[chosen], return_inverse=True)
        return _Arrivals(self.hands[chosen], rows, self.boards[kept], self.reach[kept]), kept


class _Chunk:
    """A chunk of boards, with `deals` hands on each."""

    def __init__(
        self,
        responder: LocalBestResponse,
        policy: RangePolicy,
        player: Searcher,
        unseen: Floats,
        deals: int,
        boards: int,
        rng: np.random.Generator,
    ) -> None:
        self._responder, self._player, self._rng = responder, player, rng
        self._game = game = responder.game
        dealt, rules = deal_boards(game, rng.random(boards)), game.parameters
        shown = np.cumsum(dealt, axis=1)[:, : rules.rounds]
        self._boards = [tuple(board[1:]) for board in dealt.tolist()]
        self._board_of = np.arange(boards).repeat(deals)
        draws = rng.random(len(self._board_of))
        own, other = deal_holdings(shown[self._board_of, -1], draws, rules.hole_cards, game.deck).T
        self._own, self._other = own.copy(), np.searchsorted(game.holdings, other)
        final = shown[self._board_of, -1]
        self._is_decided = hand_ranks(own | final) != hand_ranks(other | final)
        everyone = np.tile(game.holdings, (boards, 1))
        self._possible = [everyone & board[:, None] == 0 for board in shown.T]
        self._places = [mask.cumsum().reshape(mask.shape) - 1 for mask in self._possible]
        self._players = [
            policy.holding(card_words(dealt, everyone, index)[possible])
            for index, possible in enumerate(self._possible)
        ]
        self._equity = {0: (unseen, np.searchsorted(game.holdings, own))}
        for index in range(max(1, responder.first_round), rules.rounds):
            by_board = [
                equities(held, game.holdings, board, sum(rules.board), game.deck)
                for held, board in zip(self._own.reshape(boards, -1), shown[:, index], strict=True)
            ]
            self._equity[index] = np.concatenate(by_board), np.arange(len(own))

    def play(self, root: RealHand, seat: int) -> Doubles:
        """What the responder wins in each hand, from this seat."""
        won, everyone = np.zeros(len(self._own)), self._possible[0].astype(np.float32)
        start = _Arrivals(np.arange(len(won)), self._board_of, np.arange(len(everyone)), everyone)
        self._visit(root, seat, start, won)
        return won

    def _visit(
        self,
        node: RealHand,
        seat: int,
        here: _Arrivals,
        won: Doubles,
        strategy: Floats | None = None,
    ) -> None:
        if node.is_over:
            # A showdown is scored against the whole range: the same mean, with less luck.
            edge = 0 if len(node.live) == 1 else self._edge(len(self._players) - 1, here)[1]
            won[here.hands] = _payoff(node, seat, edge, self._is_decided[here.hands])
            return
        if node.seat == seat:
            totals, actions, answers = self._respond(node, here)
        else:
            strategy = self._strategy(node, here) if strategy is None else strategy
            totals, own = node.offers, strategy[here.rows, self._other[here.hands]]
            actions = sample_actions(own, np.arange(len(own)), self._rng.random(len(own)))
        for action in np.unique(actions).tolist():
            below, kept = here.only(actions == action)
            if strategy is not None:
                below = below._replace(reach=below.reach * strategy[kept, :, action])
            answer = answers[action][kept] if node.seat == seat and action in answers else None
            self._visit(self._responder.after(node, totals[action]), seat, below, won, answer)

    def _respond(
        self, node: RealHand, here: _Arrivals
    ) -> tuple[dict[int, int], Indices, dict[int, Floats]]:
        """The moves by their numbers, each hand's number, and the policy's answers to raises."""
        after, seat = self._responder.after, node.seat
        if node.round < self._responder.first_round:
            first = min(set(node.offers) - {FOLD})
            return node.offers, np.full(len(here.hands), first), {}
        met, edge = self._edge(node.round, here)
        passive = [total for total in node.offers.values() if total <= node.level]
        totals = dict(enumerate(passive + self._responder.raises(node)))
        worth, answers = np.empty((len(here.hands), len(totals))), {}
        for move, total in totals.items():
            onward = after(node, total)
            if total in passive:
                worth[:, move] = _payoff(onward, seat, 0 if total == FOLDS else edge)
                continue
            answers[move] = answer = self._strategy(onward, here)
            staying = here._replace(reach=here.reach * (1 - answer[:, :, FOLD]))
            called, ahead = self._edge(node.round, staying)
            called = called / np.maximum(met, 1e-300)
            worth[:, move] = (1 - called) * _payoff(after(onward, FOLDS), seat, 0)
            worth[:, move] += called * _payoff(after(onward, onward.call), seat, ahead)
        return totals, worth.argmax(axis=1), answers

    def _edge(self, round_: int, here: _Arrivals) -> tuple[Doubles, Doubles]:
        """The range that each hand can meet, and its chance to win less its chance to lose."""
        equity, rows = self._equity[round_]
        reach = here.reach * self._possible[round_][here.boards]
        own = self._own[here.hands], equity, rows[here.hands]
        met, beaten = against_ranges(*own, self._game.holdings, reach, here.rows)
        return met, 2 * beaten / np.maximum(met, 1e-300) - 1

    def _strategy(self, node: RealHand, here: _Arrivals) -> Floats:
        """[R, holdings, A], and 0 outside the range."""
        held = (here.reach > 0) & self._possible[node.round][here.boards]
        strategy = np.zeros((*held.shape, self._game.actions), np.float32)
        if (key := self._responder.key_of(node)) is None:
            for own, board in zip(strategy, here.boards, strict=True):
                own[:] = self._player.strategy(node, self._boards[board][: node.round]).T
            return strategy * held[:, :, None]
        chosen = self._places[node.round][here.boards][held]
        strategy[held] = self._players[node.round](key, chosen)
        return strategy


def _payoff(node: RealHand, seat: int, edge: Any, is_decided: Any = True) -> Any:
    """If nobody bets again, given its chance to win less its chance to lose, and of no tie."""
    stake, share, skew = heads_up_stakes(node.hand, node.rules, seat)
    return stake * edge + share + skew * is_decided


def _raises_named(game: Poker, bets: Sequence[str] | None) -> tuple[set[int], set[float]]:
    """The actions of those on the menu, and the others' sizes in pots."""
    raises = list(enumerate(game.action_names))[FIRST_RAISE:]
    menu = {name.removeprefix("raise_"): action for action, name in raises}
    actions, sizes = set(), set()
    for bet in menu if bets is None else bets:
        name, pots = re.sub(r"^(raise_|r(?=[\d.]))", "", bet.lower().replace("-", "_")), math.nan
        if (size := read_size("half pot" if name == "half" else name)) and size.unit in ("", "pot"):
            is_plain = size.unit or size.number <= LARGEST_BARE_FRACTION
            name, pots = f"{size.number:g}", size.number if is_plain else math.nan
        if (name := re.sub(ALL_IN, "all_in", name)) in menu:
            actions.add(menu[name])
        elif game.parameters.betting == "limit" or not game.rules["sizes"]:
            raise UsageError(f"this game's only bets are {', '.join(menu)}, and {bet!r} is not one")
        elif name == "all_in" or pots >= 0:
            sizes.add(math.inf if name == "all_in" else pots)
        else:
            raise UsageError(f"{bet!r} is no share of the pot, such as 0.33, 150%, pot or all-in")
    return actions, sizes
