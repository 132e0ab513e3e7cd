"""A spot as a `Game`. Seat 0 is out of position, and payoffs are winnings beyond half the pot."""

import math
from functools import cached_property

import numpy as np

from games.common.errors import UsageError
from games.game import Doubles, Floats, Indices, Keys, States, Transition, Unit
from games.poker.engine.batches import as_rows, deal_boards_to
from games.poker.engine.betting import ACTIONS_A_WORD, RULES, Rules
from games.poker.engine.cards import card_names, deck_of
from games.poker.parameters import MAX_ACTIONS_IN_A_HAND
from games.poker.public.symmetry import Range
from games.poker.spelling import amount_text, as_amount
from games.poker.spot.parameters import Spot
from games.poker.table import PokerTable
from games.tree import CannotEnumerateError


class FromBoard(PokerTable):
    """Heads-up poker that starts after the flop, between two ranges."""

    unit = Unit("chips")

    @cached_property
    def key_words(self) -> int:  # type: ignore[override]
        try:
            return 1 + math.ceil(self.tree.longest_hand / ACTIONS_A_WORD)
        except CannotEnumerateError:  # it can still be solved a round at a time
            return 1 + MAX_ACTIONS_IN_A_HAND // ACTIONS_A_WORD

    def start(self, draws: Doubles) -> States:
        pairs, edges = self._deals
        chosen = pairs[np.searchsorted(edges[:-1], draws * edges[-1], side="right")]
        return as_rows(deal_boards_to(chosen, draws, self.rules, self.deck))

    def features(self, keys: Keys) -> Floats:
        raise UsageError("a spot is solved and not trained, so it has no features for a network")

    def rules_text(self) -> str:
        rules = self.rules
        pot, stack = (
            amount_text(as_amount(int(chips), self.scale), thousands="")
            for chips in (rules["dead_pot"], rules["stacks"][0])
        )
        return (
            f"This is heads-up hold'em on the board {card_names(int(rules['first_board']))}, with"
            f" {pot} in the pot and {stack} in each stack. Player 1 acts"
            " first in each round. Win as many chips as you can. A missing or illegal answer"
            " becomes a check, or a fold if there is a bet."
        )

    @cached_property
    def _deals(self) -> tuple[Indices, Doubles]:
        """[N, 2] the holdings that can meet, and their weights summed up."""
        first, second = self.ranges
        own, other = np.nonzero(first.holdings[:, None] & second.holdings == 0)
        pairs = np.column_stack([first.holdings[own], second.holdings[other]])
        return pairs, np.cumsum(first.weights[own] * second.weights[other])


class SpotGame(FromBoard):
    def __init__(self, spot: Spot) -> None:
        by_seat = [spot.range_of(seat) for seat in (0, 1)]
        ranges = [Range(np.array(list(own)), np.array(list(own.values()))) for own in by_seat]
        super().__init__(_rules_of(spot), np.array(deck_of(13, 4)), ranges)
        self.spot, self.scale = spot, spot.scale

    def step(self, states: States, actions: Indices, draws: Doubles) -> Transition:
        after, chips, done = super().step(states, actions, draws)
        return Transition(after, chips / np.float32(self.scale), done)


def _rules_of(spot: Spot) -> Rules:
    rules: Rules = np.zeros(1, RULES)[0]
    rounds, sizes, scale = spot.rounds, spot.sizes, spot.scale
    pot, stack = round(spot.pot * scale), round(spot.stack * scale)
    rules["players"], rules["hole_cards"], rules["rounds"] = 2, 2, len(rounds)
    rules["board_cards"][1 : len(rounds)] = rules["least_bet"] = rules["limp"] = 1
    rules["first_board"], rules["dead_pot"], rules["stacks"] = spot.board_mask, pot, stack
    rules["paid"][:2] = pot / 2
    rules["cap"], rules["all_in"] = MAX_ACTIONS_IN_A_HAND + 1, spot.all_in
    rules["rake"] = spot.rake
    rules["rake_cap"] = math.inf if spot.rake_cap is None else spot.rake_cap * scale
    rules["sizes"], rules["fractions"] = len(sizes), sum(not size.endswith("x") for size in sizes)
    rules["size"][: len(sizes)] = [float(size.rstrip("x")) for size in sizes]
    for round_, seat, raising in np.ndindex(len(rounds), 2, 2):
        menu = (spot.raises if raising else spot.bets).offered(seat, rounds[round_])
        rules["offered"][round_, seat, raising] = sum(1 << sizes.index(one) for one in set(menu))
    return rules
