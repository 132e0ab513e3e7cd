"""Exact best response in heads-up poker of two rounds, by ranges over the public tree.

The second round is walked once for each board up to suits, with every holding at once. Arrays of
values are [seat, kind, B, H], where the kinds are a best response and the policy's own play.
"""

import math
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import islice

import numpy as np

from cfr.evaluators.best_response import Exploitability
from cfr.parallel import Threads
from cfr.policies.policy import Policy
from games.game import Doubles, Floats
from games.poker.engine.cards import canonical, canonical_boards
from games.poker.game import Poker
from games.poker.public.nodes import Node
from games.poker.public.ranges import Ranges, as_boards
from games.tree import CannotEnumerateError

MAX_QUERIES = 2 * 10**9
_ROWS_A_CHUNK = 500_000
_BEST, _PLAYED = 0, 1

Strategies = Mapping[Node, Floats]  # [A, B, H]
Reach = Sequence[Floats]  # by seat, [B, H]


class RangeBestResponse:
    infosets = None  # there are too many to list

    def __init__(self, game: Poker) -> None:
        rules = game.parameters
        if game.players != 2 or rules.rounds != 2:
            raise CannotEnumerateError("it is too large unless heads-up and of two rounds")
        self._game = game
        self._root = Node(game)
        self._boards, deals = canonical_boards(game.deck, rules.board[0])
        held = math.comb(len(game.deck) - rules.board[0], rules.hole_cards)
        most = MAX_QUERIES // (len(self._boards) * held)
        decisions = list(islice(self._root.decisions(), 2 * most + 100))
        self._first = [node for node in decisions if node.round == 0]
        self._second = [node for node in decisions if node.round == 1]
        if len(self._second) > most or len(decisions) == 2 * most + 100:
            raise CannotEnumerateError(f"it has over {MAX_QUERIES:,} information sets")
        self.queries = len(self._boards) * held * len(self._second)
        self._boards_a_chunk = max(1, _ROWS_A_CHUNK // (held * max(1, len(self._second))))

        unseen = len(game.deck) - 2 * rules.hole_cards
        self._chances = deals / math.perm(unseen, rules.board[0])  # given both holdings
        # Holdings that differ only by suits are of one kind, and have the same value.
        self._kind = np.unique(list(map(canonical, game.holdings)), return_inverse=True)[1]
        self._before = Ranges.whole(game, as_boards(np.zeros(1, np.int64)))

    def exploitability(self, policy: Policy, threads: Threads) -> Exploitability:
        strategies = _strategies(policy, self._first, self._before)
        everyone = [np.ones((1, len(self._kind)), np.float32)] * 2
        leaves = dict(self._leaves(self._root, everyone, strategies))
        size = self._boards_a_chunk
        chunks = [slice(start, start + size) for start in range(0, len(self._boards), size)]
        if self.queries:
            threads.report(self._cost(policy, threads.most), 0)
        sums = sum(threads.map("best response", partial(self._deal, policy, leaves), chunks))
        own_kinds = self._kind[self._before.columns[0]]
        means = dict(zip(leaves, (sums / np.bincount(self._kind))[..., own_kinds], strict=True))

        values = _values(self._root, everyone, self._before, strategies, means.get)
        pairs = self._before.against(0, everyone[0])[0].sum(dtype=np.float64)
        totals = values.sum(axis=(2, 3), dtype=np.float64) / pairs * self._game.unit.per_payoff
        return Exploitability(tuple(totals[:, _PLAYED].tolist()), tuple(totals[:, _BEST].tolist()))

    def _leaves(
        self, node: Node, reach: Reach, strategies: Strategies
    ) -> Iterator[tuple[Node, Floats]]:
        """Where the board comes to matter, with each seat's reach by `game.holdings`."""
        if node in strategies:
            for action, child in node.children.items():
                yield from self._leaves(child, _after(node, action, reach, strategies), strategies)
        elif node.folder is None:
            yield node, np.concatenate(reach)[:, np.argsort(self._before.columns[0][0])]

    def _deal(self, policy: Policy, leaves: Mapping[Node, Floats], chunk: slice) -> Doubles:
        """[leaves, seat, kind of value, kind of holding] summed over these boards."""
        ranges = Ranges.whole(self._game, as_boards(self._boards[chunk]))
        strategies, columns = _strategies(policy, self._second, ranges), ranges.columns[0]
        kinds, sums = self._kind[columns].ravel(), []
        for leaf, reach in leaves.items():
            values = _values(leaf, [own[columns] for own in reach], ranges, strategies)
            weighted = (values * self._chances[chunk, None]).reshape(4, -1)
            sums += [np.bincount(kinds, row, self._kind.max() + 1) for row in weighted]
        return np.reshape(sums, (len(leaves), 2, 2, self._kind.max() + 1))

    def _cost(self, policy: Policy, threads: int) -> str:
        ranges = Ranges.whole(self._game, as_boards(self._boards[-1:]))
        nodes = self._second if policy.passes == 1 else self._second[:4]
        _strategies(policy, nodes[:1], ranges)  # compiles
        started = time.perf_counter()
        _strategies(policy, nodes, ranges)
        asked = len(nodes) * ranges.hands
        minutes = (time.perf_counter() - started) * self.queries / asked / threads / 60
        networks = "1 network" if policy.passes == 1 else f"{policy.passes:,} networks"
        return (
            f"This asks {networks} a seat about {self.queries:,} hands, and may take about"
            f" {math.ceil(minutes):,} min"
        )


def _strategies(policy: Policy, nodes: Sequence[Node], ranges: Ranges) -> Strategies:
    """For nodes of one round."""
    strategies: dict[Node, Floats] = {}
    for seat in (0, 1):
        if own := [node for node in nodes if node.seat == seat]:
            hands = ranges.cards(seat, own[0].round)
            played = policy.at_ranges(np.stack([node.public_key for node in own]), hands.ravel())
            strategies |= zip(own, played.reshape(len(own), -1, *hands.shape), strict=True)
    return strategies


def _after(node: Node, action: int, reach: Reach, strategies: Strategies) -> Reach:
    moved = reach[node.seat] * strategies[node][action]
    return (reach[0], moved) if node.seat else (moved, reach[1])


def _values(
    node: Node,
    reach: Reach,
    ranges: Ranges,
    strategies: Strategies,
    known: Callable[[Node], Floats | None] = lambda _node: None,
) -> Floats:
    """Counterfactual values: each holding's payoffs, summed over the other seat's reach."""
    if (values := known(node)) is not None:
        return values
    if node.done:
        payoffs = [node.payoffs(seat, *ranges.against(seat, reach[1 - seat])) for seat in (0, 1)]
        return np.stack(payoffs)[:, None].repeat(2, axis=1)
    actions = list(node.children)
    children = np.stack(
        [
            _values(child, _after(node, action, reach, strategies), ranges, strategies, known)
            for action, child in node.children.items()
        ]
    )
    values = children.sum(axis=0)
    values[node.seat, _BEST] = children[:, node.seat, _BEST].max(axis=0)
    values[node.seat, _PLAYED] = (children[:, node.seat, _PLAYED] * strategies[node][actions]).sum(
        0
    )
    return values
