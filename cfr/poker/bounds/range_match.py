"""A heads-up hand that is played with both whole ranges at once, in real chips.

Only the board and a part of the betting are left to chance. Where the walk stops, the hand counts
as checked down. Where it goes on, the difference from that is scaled up, which leaves no bias.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from cfr.evaluators.duplicate import Match, Schedule
from cfr.poker.range_policy import by_ranges
from cfr.poker.search.searcher import at_table
from cfr.poker.walks.deals import deal_boards, meetings
from cfr.policies.policy import Policy
from games.game import Doubles, Floats, Game
from games.poker.engine.hand_rank import sorted_holdings
from games.poker.engine.showdown import heads_up_stakes
from games.poker.game import Poker, require_heads_up
from games.poker.parameters import MAX_ROUNDS
from games.poker.real.hand import Board, RealHand
from games.poker.real.translation import actions_on_menu

# A decision is walked with so many times its chance, and more often in a large pot.
_BREADTH, _BREADTH_TO_SOLVE = 24.0, 2.0
_USUAL_POT = 8  # big blinds
_MENU = {"pot_fractions", "all_in", "limp", "encoder"}


class _Seating(NamedTuple):
    views: list[RealHand]  # the hand with each seat's menu, or one for both
    reaches: list[Floats]


class RangeMatch(Schedule[Doubles]):
    """A part is one deal in both seatings."""

    def __init__(self, players: Sequence[Policy], hands: int, seed: int) -> None:
        super().__init__(players, hands, seed)
        self.parts = self.deals
        games = [require_heads_up(player.game, "a match by ranges") for player in players]
        self._game = games[0]
        self._players = [at_table(player) for player in players]
        self._starts = [RealHand.start(game.rules) for game in games]
        self._has_one_menu = games[0] == games[1]
        rounds = [player.search_round for player in self._players]
        self.search_round = min(MAX_ROUNDS if one is None else one for one in rounds)

    @staticmethod
    def can_seat(first: Game, second: Game) -> bool:
        """Whether they are one heads-up game, but for their menus."""
        if not (isinstance(first, Poker) and isinstance(second, Poker) and first.players == 2):
            return False
        menu = _MENU if first.parameters.betting == "limit" else _MENU | {"cap"}
        own, other = (game.parameters.model_dump(exclude=menu) for game in (first, second))
        return own == other

    @classmethod
    def suits(cls, players: Sequence[Policy]) -> bool:
        """Whether a match is by ranges without being asked to be: one searches or translates."""
        first, second = players[0].game, players[-1].game
        searches = any(by_ranges(player).search_round is not None for player in players)
        return (searches or first != second) and cls.can_seat(first, second)

    def play(self, part: int) -> Doubles:
        """[2] each player's chips, as the mean over both seatings."""
        first, second = self.values(part)
        return (first + second[::-1]) / 2

    def result(self, played: Iterable[Doubles]) -> Match:
        return self.summed_up(np.transpose(list(played)) * self.game.unit.per_payoff)

    def values(self, deal: int) -> Doubles:
        """[2, 2] chips by seating and seat.

        Both seatings walk a line or neither does, so they share its solves, and its luck cancels.
        """
        game, draw = self._game, np.random.default_rng([self.seed, deal]).random(1)
        board = tuple(deal_boards(game, draw)[0, 1 : game.parameters.rounds].tolist())
        showdown = game.holdings, *sorted_holdings(sum(board), game.holdings)
        everything = np.ones(len(game.holdings), np.float32)
        pairs, _, _ = meetings(*showdown, everything, everything)

        def walk(tables: dict[int, _Seating], chance: float) -> Doubles:
            """For the seatings that have this line. The walk came here with `chance`."""
            real = next(iter(tables.values())).views[0]
            stakes = [heads_up_stakes(real.hand, real.rules, seat) for seat in (0, 1)]
            checked_down, wanted = np.zeros((2, 2)), 0.0
            for seating, table in tables.items():
                met, won, lost = (weight / pairs for weight in meetings(*showdown, *table.reaches))
                weights = [[won - lost, met, won + lost], [lost - won, met, won + lost]]
                checked_down[seating] = np.vecdot(stakes, weights)
                wanted += 0 if real.is_over else self._breadth(seating, table.views) * met / 2
            pots = max(1, real.pot / game.parameters.big_blind / _USUAL_POT)
            goes_on = min(1, wanted * pots / chance)
            path = [self.seed, deal, len(real.moves), *(move + 1 for move in real.moves)]
            if goes_on <= 0 or (goes_on < 1 and np.random.default_rng(path).random() >= goes_on):
                return checked_down
            by_move = defaultdict[int, dict[int, _Seating]](dict)
            for seating, (views, reaches) in tables.items():
                own = views[real.seat % len(views)]
                for total, played in self._moves(real.seat ^ seating, own, board[: real.round]):
                    onward = list(reaches)
                    onward[real.seat] = reaches[real.seat] * played
                    by_move[total][seating] = _Seating(
                        [view.after(total) for view in views], onward
                    )
            value = sum(walk(one, chance * goes_on) for one in by_move.values())
            return checked_down + (value - checked_down) / goes_on

        views = self._starts[: 1 if self._has_one_menu else 2]
        seatings = (_Seating(seated, [everything] * 2) for seated in (views, views[::-1]))
        return walk(dict(enumerate(seatings)), 1.0)

    def _moves(self, place: int, real: RealHand, board: Board) -> Iterator[tuple[int, Floats]]:
        """On its menu, a player that does not search plays as in any other match."""
        player = self._players[place]
        is_plain = (
            not player.searches(real) and actions_on_menu(player.game.rules, real) is not None
        )
        strategy = (player.translator.as_stored if is_plain else player.strategy)(real, board)
        return ((total, strategy[action]) for action, total in real.offers.items())

    def _breadth(self, seating: int, views: Sequence[RealHand]) -> float:
        real = views[0]
        # Beside a turn's solve, its rivers are cheap, and leaving them out would waste it.
        if real.round != self.search_round and real.round + 1 == real.rules["rounds"]:
            return _BREADTH
        for seat in (0, 1):
            own = views[seat % len(views)]
            is_new = own.opens_round or any(
                then.action_of(total) is None for then, total in own.played[-1:]
            )
            if is_new and (
                own.round == self.search_round or self._players[seat ^ seating].searches(own)
            ):
                return _BREADTH_TO_SOLVE
        return _BREADTH
