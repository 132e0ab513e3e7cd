"""One of our hands, replayed in PokerKit."""

import numpy as np
from pokerkit import Automation, BettingStructure, Deck, Opening, StandardHighHand, State, Street

from games.poker.engine.batches import as_hands
from games.poker.engine.cards import card_names

_STRUCTURES = {
    "limit": BettingStructure.FIXED_LIMIT,
    "pot_limit": BettingStructure.POT_LIMIT,
    "no_limit": BettingStructure.NO_LIMIT,
}
_TOPS = [0.25, 0.35, 0.3, 0.1]
_BY_US = (Automation.CARD_BURNING, Automation.HOLE_DEALING, Automation.BOARD_DEALING)


class Twin:
    def __init__(self, game, state, stacks=None, shows_down=True, **options):
        by_us = _BY_US if shows_down else (*_BY_US, Automation.HOLE_CARDS_SHOWING_OR_MUCKING)
        self.rules = rules = game.parameters
        self.action_names = game.action_names
        # Heads-up, PokerKit lists the big blind first. This is its own inverse.
        self.order = [1, 0] if rules.players == 2 else list(range(rules.players))
        streets = [
            Street(
                bool(index),
                () if index else (False,) * rules.hole_cards,
                cards,
                False,
                Opening.POSITION,
                rules.least_bets[index],
                # Its cap leaves out the big blind.
                None if rules.cap is None else rules.cap - (index == 0),
            )
            for index, cards in enumerate((0, *rules.board))
        ]
        self.state = State(
            tuple(step for step in Automation if step not in by_us),
            Deck.STANDARD,
            (StandardHighHand,),
            tuple(streets),
            _STRUCTURES[rules.betting],
            not rules.big_blind_ante,
            [rules.ante + rules.big_blind_ante * (seat == 1) for seat in range(rules.players)],
            (rules.small_blind, rules.big_blind),
            0,
            [(stacks or rules.stacks)[seat] for seat in self.order],
            rules.players,
            **options,
        )
        hand = as_hands(state)[0]
        self.boards = [card_names(int(mask)) for mask in hand["board"]]
        self.holes = [card_names(int(mask)) for mask in hand["hole"][: rules.players]]
        for seat in self.order:
            self.state.deal_hole(self.holes[seat])

    @property
    def seat(self):
        return self.order[self.state.actor_index]

    @property
    def payoffs(self):
        return [self.state.payoffs[index] for index in self.order]

    def options(self):
        """Our legal actions, by name, with the amounts that PokerKit's limits give them."""
        state, rules = self.state, self.rules
        options = {"fold": None} if state.can_fold() else {}
        options["call"] = None
        if not state.can_complete_bet_or_raise_to():
            return options
        least = state.min_completion_betting_or_raising_to_amount
        most = state.max_completion_betting_or_raising_to_amount
        if rules.betting == "limit":
            return options | {"raise": least}
        everything = state.stacks[state.actor_index] + state.bets[state.actor_index]
        if rules.all_in and most == everything:
            options["all_in"] = everything
        called = state.total_pot_amount + max(state.bets) - state.bets[state.actor_index]
        for fraction in sorted(rules.menus[state.street_index]):
            amount = int(np.clip(max(state.bets) + int(fraction * called + 0.5), least, most))
            if fraction == 1:
                assert amount == state.pot_completion_betting_or_raising_to_amount
            if amount not in options.values():
                options[f"raise_{fraction:g}"] = amount
        return options

    def random_move(self, rng):
        """Any legal one, as `take` takes it. Small, middling and huge raises are all common."""
        state, draw = self.state, rng.random()
        if draw < 0.12 and state.can_fold():
            return "fold", None
        if draw < 0.6 or not state.can_complete_bet_or_raise_to():
            return "call", None
        least = state.min_completion_betting_or_raising_to_amount
        most = state.max_completion_betting_or_raising_to_amount
        top = rng.choice([least, 2 * least, least + state.total_pot_amount, 3 * most], p=_TOPS)
        return "raise", int(min(most, rng.integers(least, top + 1)))

    def take(self, name, amount):
        state = self.state
        if name == "fold":
            state.fold()
        elif name == "call":
            state.check_or_call()
        else:
            state.complete_bet_or_raise_to(amount)
        while state.can_burn_card("??"):
            state.burn_card("??")
            state.deal_board(self.boards[state.street_index])
