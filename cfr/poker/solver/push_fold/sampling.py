"""The tree of all-in or fold, and what going in wins at each of its decisions, on sampled deals.

Each seat moves once. So decision 1 is the first, and decision n leads to 2n by a fold and to 2n + 1
by going in. A sample deals the others' cards as the line implies, and a board, and then tries every
holding that is left for the seat to act.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from cfr.parallel import Spread
from games.common.compiling import kernel
from games.game import Doubles, Floats, Indices, Mask
from games.poker.engine.betting import FOLDS, Hand, Rules
from games.poker.engine.cards import add_cards, card_pair, count, ranks_in, subsets
from games.poker.engine.hand_rank import hand_rank
from games.poker.engine.showdown import settle
from games.poker.real.hand import RealHand

KINDS = 13 * 13  # of holdings, as on a chart
_EACH_SUIT = 0x0001_0001_0001_0001
_HARDLY = 1e-20  # so that a range is never empty
_SELDOM = 0.25  # of all hands: chance would seldom deal one that makes a rarer fold
_JOBS = 8  # whatever the cores, so that their number changes no result


class Sums(NamedTuple):
    """Over a decision's deals, by the acting seat's kind of holding. Each is [..., N, KINDS]."""

    met: Doubles
    folded: Doubles  # what a fold pays
    gained: Doubles  # by going in instead


class _Table(NamedTuple):
    seats: Indices  # in the order of their moves
    deepest_first: Indices
    ends: Hand  # by line
    deck: Indices
    holdings: Indices  # [KINDS, 12]
    sizes: Indices  # [KINDS]
    payoffs: Floats  # [outcomes, players], and NaN until a deal has ended so


class _Lines(NamedTuple):
    goes_in: Doubles  # [N, KINDS]
    moves: Doubles  # [N, KINDS] how often each makes the move that leads to the decision
    is_drawn: Mask  # [N] whether the hand for that move is drawn from its range


def choices(real: RealHand) -> tuple[int, int]:
    """The moves that stay out and go in. A seat with nothing to decide has one for both."""
    goes_in = real.stacks[real.seat] if real.may_raise else real.call
    may_fold = real.committed[real.seat] < min(real.level, real.effective_stack)
    return FOLDS if may_fold else goes_in, goes_in


class PushFoldTree:
    def __init__(self, root: RealHand, deck: Indices) -> None:
        """Those who folded before the `root` are dealt no cards."""
        self.seats = sorted(root.live, key=lambda seat: (seat - root.seat) % len(root.stacks))
        self.size, self.hands = 1 << len(self.seats), [root, root]  # by decision, and then the ends
        for node in range(1, self.size):
            real = self.hands[node]
            self.hands += map(real.after, choices(real)) if self.has_move(node) else [real, real]
        holdings = subsets(deck.tolist(), 2)
        kinds = np.array(list(map(kind_of, holdings.tolist())))
        by_kind = np.array([np.resize(holdings[kinds == kind], 12) for kind in range(KINDS)])
        sizes = np.bincount(kinds, minlength=KINDS)
        self.shares, self._rules = sizes / len(holdings), root.rules
        self._table = _Table(
            np.array(self.seats),
            np.array(sorted(self.seats, key=lambda seat: -root.stacks[seat])),
            np.concatenate([end.hands for end in self.hands[self.size :]]),
            *(deck, by_kind, sizes),
            np.full((self.size**2, len(root.stacks)), np.nan, np.float32),
        )

    def has_move(self, node: int) -> bool:
        real = self.hands[node]
        return not real.is_over and real.seat == self.seats[node.bit_length() - 1]

    def node_after(self, entered: Sequence[int], seat: int) -> int:
        """That seat's decision, when of those before it only these went in."""
        node = 1
        for earlier in self.seats[: self.seats.index(seat)]:
            node = 2 * node + (earlier in entered and self.has_move(node))
        return node

    def line_chances(self, strategy: Doubles, least: tuple[float, float]) -> Doubles:
        """[N] if cards did not block each other, and the `least` shares folded and went in."""
        shares = _last_moves(strategy) @ self.shares
        return _along_lines(np.multiply, shares.clip(np.resize(least, self.size)))

    def sample(self, strategy: Doubles, tries: Indices, rng: Generator, spread: Spread) -> Sums:
        """So many tries at each decision, of which those count whose cards fit its line."""
        sums, streams = np.zeros((self.size, 3, KINDS)), rng.spawn(_JOBS)
        nodes = np.argsort(-tries, kind="stable")[: np.count_nonzero(tries)]
        lines = _Lines(strategy, moves := _last_moves(strategy), self._are_drawn(moves))

        def work(job: int) -> None:
            own = nodes[job::_JOBS].copy()
            _sample(self._table, self._rules, lines, own, tries, streams[job], sums)

        list(spread(work, range(min(_JOBS, len(nodes)))))
        return Sums(*sums.swapaxes(0, 1))

    def per_hand(self, strategy: Doubles, tries: Indices) -> Doubles:
        """[N, 1] what turns sums over those tries into means over all hands that are dealt."""
        cards, seats = len(self._table.deck), len(self.seats)
        fitting = [math.comb(cards - 2 * dealt, 2) / math.comb(cards, 2) for dealt in range(seats)]
        apart = np.cumprod([1, *fitting])  # the chance that so many holdings share no card
        is_drawn = self._are_drawn(moves := _last_moves(strategy))
        chances = _along_lines(np.multiply, np.where(is_drawn, moves @ self.shares, 1))
        drawn = _along_lines(np.add, is_drawn.astype(np.int64))
        left = math.comb(cards - 2 * (seats - 1) - int(self._rules["board_cards"].sum()), 2)
        return (chances / apart[drawn] / left / tries.clip(1))[:, None]

    def _are_drawn(self, moves: Doubles) -> Mask:
        nodes = np.arange(self.size)
        return (nodes > 1) & ((nodes % 2 == 1) | (moves @ self.shares < _SELDOM))


def _last_moves(strategy: Doubles) -> Doubles:
    """[N, KINDS] how often each kind makes the move that leads to the decision."""
    moves = strategy[: len(strategy) // 2].repeat(2, axis=0)
    moves[::2], moves[:2] = 1 - moves[::2], 1
    return moves.clip(0)


def _along_lines(combine: np.ufunc, by_move: Doubles | Indices) -> Any:
    """[N] the sum or product over all moves that lead to each decision."""
    totals = by_move.copy()
    for first in (1 << depth for depth in range(1, len(totals).bit_length() - 1)):
        own = totals[first : 2 * first]
        combine(own, totals[first // 2 : first].repeat(2), out=own)
    return totals


@kernel
def kind_of(holding: int) -> int:
    """By its two ranks, with the higher first if it is suited."""
    first, second = card_pair(holding)
    high, low = max(first & 15, second & 15), min(first & 15, second & 15)
    return 13 * high + low if first >> 4 == second >> 4 else 13 * low + high


@kernel
def _sample(
    table: _Table,
    rules: Rules,
    lines: _Lines,
    nodes: Indices,
    tries: Indices,
    rng: Generator,
    sums: Doubles,
) -> None:
    seats, deck, strategy, size = table.seats, table.deck, lines.goes_in, len(lines.goes_in)
    holes, ranks = np.zeros(rules.players, np.int64), np.zeros(rules.players, np.int64)
    edges, worth = np.empty((len(seats), KINDS)), np.empty(2 * len(seats))
    all_cards, seed = (1 << deck).sum(), int(rng.random() * 2.0**53)
    for node in nodes:
        depth = int(math.log2(node + 0.5))
        for turn in range(depth):
            total, move = 0.0, lines.moves[node >> depth - turn - 1]
            for kind in range(KINDS):
                total += table.sizes[kind] * (move[kind] + _HARDLY)
                edges[turn, kind] = total
        for _ in range(tries[node]):
            used, seed = _deal_to_line(table, lines, node, depth, edges, rng, seed, holes)
            if used < 0:
                continue
            out, within = 2 * node, 2 * node + 1
            for seat in seats[depth + 1 :]:
                holes[seat], seed = add_cards(0, 2, deck, used, seed)
                used, kind, draw = used | holes[seat], kind_of(holes[seat]), rng.random()
                out = 2 * out + (draw < strategy[out, kind])
                within = 2 * within + (draw < strategy[within, kind])
            board, seed = add_cards(0, rules.board_cards.sum(), deck, used, seed)
            ends, free = (out - size, within - size), all_cards & ~(used | board)
            _try_holdings(
                table, rules, seats[depth], ends, board, free, holes, ranks, worth, sums[node]
            )


@kernel
def _deal_to_line(
    table: _Table,
    lines: _Lines,
    node: int,
    depth: int,
    edges: Doubles,
    rng: Generator,
    seed: int,
    holes: Indices,
) -> tuple[int, int]:
    """The earlier seats' cards, or -1 for a try that fails, and the next seed.

    Who went in, or made a rare fold, draws from that range. The rest are dealt hands by chance.
    """
    used = 0
    for turn in range(depth):
        if lines.is_drawn[node >> depth - turn - 1]:
            kind, draw = 0, rng.random() * edges[turn, -1]
            for step in (128, 64, 32, 16, 8, 4, 2, 1):
                kind += step * (edges[turn, min(kind + step, KINDS) - 1] <= draw)
            holding = table.holdings[kind, int(rng.random() * table.sizes[kind])]
            if used & holding:
                return -1, seed
            holes[table.seats[turn]], used = holding, used | holding
    for turn in range(depth):
        if not lines.is_drawn[node >> depth - turn - 1]:
            holding, seed = add_cards(0, 2, table.deck, used, seed)
            if rng.random() < lines.goes_in[node >> depth - turn, kind_of(holding)]:
                return -1, seed
            holes[table.seats[turn]], used = holding, used | holding
    return used, seed


@kernel
def _try_holdings(
    table: _Table,
    rules: Rules,
    own: int,
    ends: tuple[int, int],
    board: int,
    free: int,
    holes: Indices,
    ranks: Indices,
    worth: Doubles,
    sums: Doubles,
) -> None:
    """All that the `free` cards make. Those of the same ranks are alike, but for a flush's suit."""
    rivals, flush = table.ends[ends[1]].live & ~(1 << own), 0
    for seat in table.seats:
        if (rivals | table.ends[ends[0]].live) >> seat & 1:
            ranks[seat] = hand_rank(holes[seat] | board)
    for suit in range(4):
        flush |= (rivals > 0 and count(ranks_in(board, suit)) >= 3) << 16 * suit
    has_choice = not table.ends[ends[0]].live >> own & 1
    folded = _payoff(table, rules, own, ends[0], board, holes, ranks) if has_choice else 0.0
    worth[:] = np.nan  # by its place among the rivals' hands
    for parts in range(4 if flush else 1):
        high_suits = flush if parts & 1 else _EACH_SUIT ^ flush
        low_suits = flush if parts & 2 else _EACH_SUIT ^ flush
        for high in range(13):
            upper = free >> high & high_suits
            for low in range(high + 1 if upper else 0):
                lower = free >> low & low_suits
                suited = count(upper & lower)
                unsuited = count(upper) * count(lower) - suited
                if not unsuited and (high == low or not suited):
                    continue
                place = 0
                if rivals:
                    first = (upper & -upper) << high
                    second = lower << low & ~first
                    holes[own] = first | second & -second
                    rank = ranks[own] = hand_rank(holes[own] | board)
                    others = rivals
                    while others:
                        theirs = ranks[count((others & -others) - 1)]
                        place, others = (
                            place + (rank > theirs) + (rank >= theirs),
                            others & others - 1,
                        )
                if np.isnan(worth[place]):
                    worth[place] = _payoff(table, rules, own, ends[1], board, holes, ranks)
                base = folded if has_choice else worth[place]
                for kind, ways in (
                    (13 * high + low, suited * (high != low) * 1.0),
                    (13 * low + high, unsuited * (1.0 if high != low else 0.5)),
                ):
                    sums[0, kind] += ways
                    sums[1, kind] += ways * base
                    sums[2, kind] += ways * (worth[place] - base)


@kernel
def _payoff(
    table: _Table, rules: Rules, own: int, end: int, board: int, holes: Indices, ranks: Indices
) -> float:
    """The engine pays each outcome once, as ICM is slow.

    Side pots make the outcome: who is in, and who beats or ties the best of the deeper stacks.
    """
    outcome, best = 0, -1
    for seat in table.deepest_first:
        outcome *= 4
        if table.ends[end].live >> seat & 1:
            outcome += 1 + (ranks[seat] >= best) + (ranks[seat] > best)
            best = max(best, ranks[seat])
    if np.isnan(table.payoffs[outcome, own]):
        hand, won = table.ends[end : end + 1].copy()[0], np.empty(rules.players)
        hand.board[1] = board
        for seat in table.seats:
            hand.hole[seat] = holes[seat]
        settle(hand, rules, table.deck, 0, 0.0, np.empty_like(ranks), won)
        for seat in table.seats:
            table.payoffs[outcome, seat] = won[seat]
    return table.payoffs[outcome, own]
