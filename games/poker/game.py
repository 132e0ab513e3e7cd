"""The engine as a `Game`."""

import copy
import math
from collections.abc import Sequence
from functools import cached_property
from typing import Self

import numpy as np

from games.compiling import kernel
from games.errors import UsageError
from games.game import (
    Doubles,
    Enumerable,
    Floats,
    Game,
    Indices,
    Keys,
    Mask,
    Outcomes,
    Report,
    States,
    Transition,
    Unit,
    unreported,
)
from games.keys import group_keys
from games.poker.encoders.betting_features import betting_features
from games.poker.encoders.card_features import cards_with_strength, plain_cards
from games.poker.encoders.strength import StrengthTable, load_strength
from games.poker.engine import batches, infosets
from games.poker.engine.batches import as_hands, as_rows
from games.poker.engine.betting import ACTIONS_A_WORD, rules_of
from games.poker.engine.cards import deck_of, subsets
from games.poker.parameters import Holdem
from games.poker.public.hand_rows import PokerHandRows
from games.poker.text import narration
from games.poker.text.spots import Spots
from games.questions import Question, Ranged
from games.scenes import Narrated, Scene

_MOST_LISTED_DEALS = 100_000


def make_poker(parameters: Holdem) -> "Poker":
    left, deals = parameters.ranks * parameters.suits, 1
    for size in [parameters.hole_cards] * parameters.players + list(parameters.board):
        left, deals = left - size, deals * math.comb(left, size)
    return (EnumerablePoker if deals <= _MOST_LISTED_DEALS else Poker)(parameters)


class Poker(Ranged, Narrated):
    """All cards are dealt at the start, so that sibling branches share them. Payoffs are chips."""

    def __init__(self, parameters: Holdem) -> None:
        self.parameters = parameters
        self.rules = rules_of(parameters)
        self.players = parameters.players
        self.deck = np.array(deck_of(parameters.ranks, parameters.suits))
        self.holdings = subsets(self.deck.tolist(), parameters.hole_cards)
        raises = [f"raise_{size:g}" if size else "raise" for size in parameters.fractions]
        self.action_names = ("fold", "call", *raises, *["all_in"] * parameters.offers_all_in)
        self.key_words = 1 + math.ceil(parameters.longest_hand / ACTIONS_A_WORD)
        self.unit = Unit("mbb/g", 1000 / parameters.big_blind)
        self.card_groups = parameters.rounds if parameters.encoder == "cards" else 0
        self._most_raises = np.array(parameters.most_raises)
        self.spots = Spots(parameters, self.rules, self.deck, self.action_names, self.key_words)
        self._strength: StrengthTable | None = None
        self._runouts = 0

    def __eq__(self, other: object) -> bool:
        """The encoder is no part of the rules, so runs with different ones can meet."""
        return isinstance(other, Poker) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self._identity())

    @cached_property
    def feature_size(self) -> int:  # type: ignore[override]
        return self.features(np.empty((0, self.key_words), np.uint64)).shape[1]

    def prepare(self, report: Report = unreported) -> None:
        if self._strength is None and not self.card_groups:
            game = self.parameters
            self._strength = load_strength(
                game.ranks, game.suits, game.hole_cards, sum(game.board), report
            )

    def with_runouts(self, count: int) -> Self:
        twin = copy.copy(self)
        twin._runouts = count
        return twin

    def hand_rows(self) -> PokerHandRows:
        return require_heads_up(self, "sampler.heads")._hand_rows

    @cached_property
    def _hand_rows(self) -> PokerHandRows:
        return PokerHandRows(self, self.card_features, self.betting_features)

    def start(self, draws: Doubles) -> States:
        return as_rows(batches.deal(draws, self.rules, self.deck, self.holdings))

    def step(self, states: States, actions: Indices, draws: Doubles) -> Transition:
        after = states.copy()
        table = self.rules, self.deck, self._runouts
        return Transition(after, *batches.step(as_hands(after), actions, draws, *table))

    def keys(self, states: States) -> Keys:
        return infosets.keys_of(as_hands(states), self.key_words).view(np.uint64)

    def seats(self, keys: Keys) -> Indices:
        return _signed(keys)[:, 0] >> infosets.SEAT_SHIFT & 7

    def legal(self, keys: Keys) -> Mask:
        return infosets.legal_of(_signed(keys), self.actions)

    def features(self, keys: Keys) -> Floats:
        """The cards, then the betting. Each part repeats far more often than whole keys do."""
        cards = group_keys(keys[:, :1] & np.uint64(infosets.CARD_BITS))
        histories = group_keys(infosets.without_cards(keys))
        betting = self.betting_features(histories.keys)
        return _side_by_side(
            self.card_features(cards.keys), cards.of_row, betting, histories.of_row
        )

    def card_features(self, keys: Keys) -> Floats:
        self.prepare()
        words = _signed(keys[:, 0])
        if self._strength is None:
            return plain_cards(words, self.rules)
        return cards_with_strength(words, self.rules, self._strength)

    def betting_features(self, keys: Keys) -> Floats:
        return betting_features(_signed(keys), self.rules, self._most_raises)

    def previous(self, keys: Keys) -> tuple[Keys, Indices]:
        earlier, actions = infosets.previous_of(_signed(keys), self.rules)
        return earlier.view(np.uint64), actions

    def describe(self, keys: Keys) -> list[str]:
        return [self.spots.describe(key) for key in _signed(keys)]

    def parse(self, spots: Sequence[str]) -> Keys:
        keys = np.array([self.spots.parse(spot) for spot in spots], np.int64)
        return keys.reshape(-1, self.key_words).view(np.uint64)

    def ask(self, spot: str) -> Question:
        return self.spots.ask(spot)

    def continuations(self, spot: str, board: str | None) -> dict[str, str]:
        return self.spots.continuations(spot, board)

    def rules_text(self) -> str:
        return narration.rules_text(self.parameters)

    def scene(self, key: Keys) -> Scene:
        return narration.scene(self.parameters, self.rules, self.action_names, _signed(key))

    def _identity(self) -> bytes:
        return self.rules.tobytes() + self.deck.tobytes()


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

    def step_outcomes(self, states: States, actions: Indices) -> Outcomes:
        return Outcomes.certain(self.step(states, actions, np.zeros(len(states))))


def _signed(keys: Keys) -> Indices:
    # numba turns a mix of signed and unsigned integers into floats.
    return np.ascontiguousarray(keys).view(np.int64)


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
