"""Poker with blinds, and the features that networks see of it."""

import math
from functools import cached_property

import numpy as np

from games.capabilities import Enumerable, Outcomes
from games.common.compiling import kernel
from games.common.errors import UsageError
from games.game import Doubles, Floats, Game, Indices, Keys, Report, States, Unit, unreported
from games.keys import group_keys
from games.poker.encoders.features import betting_features, cards_with_strength, plain_cards
from games.poker.encoders.strength import StrengthTable, load_strength
from games.poker.encoders.texture import stock_range_features, texture_features
from games.poker.engine import batches, infosets
from games.poker.engine.batches import as_hands, as_rows
from games.poker.engine.betting import ACTIONS_A_WORD, count_histories, first_decision, rules_of
from games.poker.engine.cards import deck_of, subsets
from games.poker.notation import narration
from games.poker.notation.notes import game_notes
from games.poker.parameters import Holdem
from games.poker.public.symmetry import Range
from games.poker.table import PokerTable, signed

_MOST_LISTED_DEALS = 100_000


def make_poker(parameters: Holdem) -> "Poker":
    return (EnumerablePoker if _deals(parameters) <= _MOST_LISTED_DEALS else Poker)(parameters)


def _deals(parameters: Holdem) -> int:
    left, deals = parameters.ranks * parameters.suits, 1
    for size in [parameters.hole_cards] * parameters.players + list(parameters.board):
        left, deals = left - size, deals * math.comb(left, size)
    return deals


class Poker(PokerTable):
    def __init__(self, parameters: Holdem) -> None:
        deck = deck_of(parameters.ranks, parameters.suits)
        self.parameters, self.holdings = parameters, subsets(deck, parameters.hole_cards)
        everything = Range(self.holdings, np.ones(len(self.holdings)))
        super().__init__(rules_of(parameters), np.array(deck), [everything] * parameters.players)
        self.key_words = 1 + math.ceil(parameters.longest_hand / ACTIONS_A_WORD)
        self.unit = Unit("mbb/g", 1000 / parameters.big_blind)
        self._most_raises = np.array(parameters.most_raises)
        self._strength: StrengthTable | None = None
        self._untold_notes = list(game_notes(parameters))

    @cached_property
    def feature_size(self) -> int:  # type: ignore[override]
        return self.features(np.empty((0, self.key_words), np.uint64)).shape[1]

    def prepare(self, report: Report = unreported) -> None:
        self.report_notes(report)
        if self._strength is None and (game := self.parameters).encoder != "cards":
            cards = game.ranks, game.suits, game.hole_cards, sum(game.board)
            self._strength = load_strength(*cards, report)

    def start(self, draws: Doubles) -> States:
        return as_rows(batches.deal(draws, self.rules, self.deck, self.holdings))

    def features(self, keys: Keys) -> Floats:
        """The cards, then the betting. Each part repeats far more often than whole keys do."""
        cards = group_keys(keys[:, :1] & np.uint64(infosets.CARD_BITS))
        histories = group_keys(infosets.without_cards(keys))
        betting = self.betting_features(histories.keys)
        known = self.card_features(cards.keys)
        return _side_by_side(known, cards.of_row, betting, histories.of_row)

    def card_features(self, keys: Keys) -> Floats:
        self.prepare()
        words = signed(keys[:, 0])
        if self._strength is None:
            return plain_cards(words, self.rules)
        known = words, self.rules, self._strength
        strength = cards_with_strength(*known)
        if self.parameters.encoder == "strength":
            return strength
        against_stock = stock_range_features(*known, self.holdings)
        return np.hstack([strength, texture_features(*known), against_stock])

    def betting_features(self, keys: Keys) -> Floats:
        return betting_features(signed(keys), self.rules, self._most_raises)

    def rules_text(self) -> str:
        return narration.rules_text(self.parameters)


class EnumerablePoker(Poker, Enumerable):
    """A deck so small that every deal can be listed."""

    def start_outcomes(self) -> tuple[States, Doubles]:
        game, deals = self.parameters, np.zeros((1, 0), np.int64)
        for size in [game.hole_cards] * game.players + list(game.board):
            groups = subsets(self.deck.tolist(), size)
            deal, group = np.nonzero(deals.sum(axis=1, keepdims=True) & groups == 0)
            deals = np.column_stack([deals[deal], groups[group]])
        states = self.start(np.zeros(len(deals)))
        as_hands(states)["hole"][:, : game.players] = deals[:, : game.players]
        as_hands(states)["board"][:, 1 : game.rounds] = deals[:, game.players :]
        return states, np.full(len(deals), 1 / len(deals))

    def count_nodes(self, most: float) -> float:
        hands = first_decision(self.rules).repeat(self.actions * self.parameters.longest_hand + 2)
        deals = _deals(self.parameters)
        return deals * count_histories(hands, self.rules, int(most / deals))

    def step_outcomes(self, states: States, actions: Indices) -> Outcomes:
        return Outcomes.certain(self.step(states, actions, np.zeros(len(states))))


@kernel
def _side_by_side(left: Floats, left_rows: Indices, right: Floats, right_rows: Indices) -> Floats:
    joined = np.empty((len(left_rows), left.shape[1] + right.shape[1]), np.float32)
    for row in range(len(joined)):
        first, second = left[left_rows[row]], right[right_rows[row]]
        head, tail = joined[row, : len(first)], joined[row, len(first) :]
        for column in range(len(first)):
            head[column] = first[column]
        for column in range(len(second)):
            tail[column] = second[column]
    return joined


def require_heads_up(game: Game, what: str) -> Poker:
    if not isinstance(game, Poker) or game.players != 2:
        raise UsageError(f"{what} needs heads-up poker with blinds, such as fhp or holdem")
    return game
