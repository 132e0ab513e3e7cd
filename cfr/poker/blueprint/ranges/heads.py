"""The `heads` network reads a hand once, and answers all of its seat's decisions."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor, nn

from cfr.networks.layered import MlpNetwork
from cfr.networks.network import Exported, Parameters, passes
from games.game import Floats, Game, Indices, Keys, Mask, Rows
from games.keys import KeyIndex
from games.poker.engine.infosets import ROUND_SHIFT, SEAT_SHIFT, without_cards
from games.poker.game import Poker, require_heads_up
from games.poker.parameters import MAX_ROUNDS

MAX_DECISIONS = 1000


_NEGLIGIBLE = 1e-9  # smaller probabilities lead to numbers so small that they are slow


class HandRows:
    """Rows that each hold all of a seat's decisions with one hand in one round.

    A seat's decisions are numbered round by round, and each has a head of A columns. A row's key
    and features tell the hand, and nothing of the betting.
    """

    key_words = 1

    def __init__(self, game: Poker) -> None:
        tree = game.require_tree(MAX_DECISIONS, "sampler.heads", "sampler.heads=false")
        by_seat = [tree.decisions_of(seat) for seat in (0, 1)]
        self._rounds = [tree.round[own] for own in by_seat]
        self._heads = np.concatenate([np.arange(len(own)) for own in by_seat])
        self._a_head, self.decisions_a_row = game.actions, max(map(len, by_seat))
        self.decisions = tree.keys(np.concatenate(by_seat), game.key_words)
        self.decision_features = game.betting_features(self.decisions)
        self._index = KeyIndex(self.decisions)
        self._card_features = game.card_features
        self.feature_size = self.features(np.empty((0, 1), np.uint64)).shape[1]

        legal = np.zeros((2, MAX_ROUNDS, self.decisions_a_row, game.actions), np.bool_)
        where = game.seats(self.decisions), np.concatenate(self._rounds), self._heads
        legal[where] = game.legal(self.decisions)
        self._legal = legal.reshape(2, MAX_ROUNDS, -1)

    @property
    def actions(self) -> int:
        return self.decisions_a_row * self._a_head

    def seats(self, keys: Keys) -> Indices:
        return keys[:, 0].view(np.int64) >> SEAT_SHIFT & 7

    def legal(self, keys: Keys) -> Mask:
        return self._legal[self.seats(keys), keys[:, 0].view(np.int64) >> ROUND_SHIFT & 3]

    def features(self, keys: Keys) -> Floats:
        return self._card_features(keys)

    def heads_at(self, infosets: Keys) -> Indices:
        return self._heads[self._index.rows(without_cards(infosets))]

    def keys_at(self, decision: Keys, hands: Indices) -> Keys:
        word = int(decision[0])
        return self.keys(hands, word >> SEAT_SHIFT & 7, word >> ROUND_SHIFT & 3)

    def keys(self, cards: Indices, seat: int, round_: int) -> Keys:
        """[N, 1] given any shape of `card_words`."""
        return (cards.reshape(-1, 1) | seat << SEAT_SHIFT | round_ << ROUND_SHIFT).view(np.uint64)

    def columns(self, seat: int) -> dict[int, slice]:
        """By the rounds in which the seat may act."""
        rounds = self._rounds[seat].tolist()
        edges = self._a_head * np.searchsorted(rounds, np.arange(MAX_ROUNDS + 1))
        return {one: slice(*edges[one : one + 2].tolist()) for one in sorted(set(rounds))}


@lru_cache(8)  # games are equal whatever their encoder
def _hand_rows(game: Poker, _encoder: str) -> HandRows:
    return HandRows(game)


class HeadsNetwork(MlpNetwork):
    needs = "sampler.heads=true"
    rows: HandRows

    @classmethod
    def rows_of(cls, game: Game) -> HandRows:
        poker = require_heads_up(game, "sampler.heads")
        return _hand_rows(poker, poker.parameters.encoder)

    @classmethod
    def suits(cls, rows: Rows) -> bool:
        return isinstance(rows, HandRows)

    @classmethod
    def sizes_for(cls, rows: Rows) -> dict[str, int]:
        return super().sizes_for(rows) | {"heads": rows.decisions_a_row}

    def layer_inputs(self, parameters: Parameters, features: Tensor) -> Iterator[Tensor]:
        """The game's own features begin with the hand's."""
        return super().layer_inputs(parameters, features[..., : self.rows.feature_size])

    def outputs_at_ranges(self, decisions: Keys, hands: Indices) -> Floats:
        """[N, D, A] for decisions of one seat in one round, each with all N hands."""
        outputs = self.outputs_at(self.rows.keys_at(decisions[0], hands))
        return self._by_head(outputs).take(self.rows.heads_at(decisions), axis=1)

    def outputs_at_infosets(self, keys: Keys) -> Floats:
        outputs = np.empty((len(keys), self.game.actions), np.float32)
        for part in passes(len(keys)):  # all heads of all keys would take much memory
            outputs[part] = self._own_heads(keys[part], super().outputs_at_infosets(keys[part]))
        return outputs

    def outputs_of_stack(self, parameters: Parameters, keys: Keys, features: Tensor) -> Floats:
        return self._own_heads(keys, super().outputs_of_stack(parameters, keys, features))

    def without_keys(self) -> Exported:
        """It knows a decision by the nearest of the public features."""
        rows, heads = self.rows, self.rows.decisions_a_row
        public = torch.from_numpy(rows.decision_features)
        acting = torch.from_numpy(self.game.seats(rows.decisions))
        flags = torch.eye(heads)[rows.heads_at(rows.decisions)]

        def outputs(features: Tensor, seats: Tensor) -> Tensor:
            distances = (features[:, None, rows.feature_size :] - public).abs().sum(dim=2)
            nearest = (distances + (seats[:, None] != acting).float()).argmin(dim=1)
            by_head = self(features).view(-1, heads, self.game.actions)
            return (by_head * flags[nearest].unsqueeze(2)).sum(dim=1)

        return outputs

    def predictions(self, logits: Tensor, targets: Tensor, weights: Tensor) -> Tensor:
        """Each head's probabilities times its reach, which is the sum of its targets."""
        # With the rows last, softmax is far faster.
        by_head = self.rows.decisions_a_row, self.game.actions, len(logits)
        legal = torch.where(weights > 0, logits, torch.finfo(logits.dtype).min)
        played = legal.T.contiguous().view(by_head).softmax(dim=1)
        nn.functional.threshold(played, _NEGLIGIBLE, 0, inplace=True)
        reach = targets.T.contiguous().view(by_head).sum(1, keepdim=True)
        return played.mul_(reach).flatten(0, 1).T

    def _own_heads(self, keys: Keys, outputs: Floats) -> Floats:
        return self._by_head(outputs)[..., np.arange(len(keys)), self.rows.heads_at(keys), :]

    def _by_head(self, outputs: Floats) -> Floats:
        return outputs.reshape(*outputs.shape[:-1], self.rows.decisions_a_row, self.game.actions)
