"""The `towers` network: an output is the product of a hand's vector and an action's vector.

The card tower, one for each round, runs once for a hand, and the betting tower once for a decision.
A whole range at a decision then costs one small matrix product. The layers have no biases, as some
of the features always add up to a constant.
"""

from collections.abc import Callable, Sequence
from functools import cache, lru_cache, partial
from itertools import pairwise
from typing import Self

import numpy as np
import torch
from torch import Tensor

from cfr.networks.network import Network, Parameters, Shapes, passes
from cfr.networks.spec import NetworkSpec, Weights
from games.game import Floats, Game, Indices, Keys, Rows
from games.keys import group_keys
from games.poker.encoders.features import round_flags
from games.poker.engine.infosets import ROUND_SHIFT
from games.poker.game import require_heads_up
from games.poker.table import signed

_LISTS_KEPT = 8  # a best response asks about the same lists of decisions on every board


class SplitRows:
    """A game's own rows, whose features are those of a hand and then those of a decision."""

    decisions_a_row = 1

    def __init__(self, game: Game) -> None:
        game = require_heads_up(game, "sampler=block")
        self._game, self.rounds = game, game.parameters.rounds
        self.key_words, self.feature_size = game.key_words, game.feature_size
        self.actions, self.seats, self.legal = game.actions, game.seats, game.legal
        self.features, self.split = game.features, game.split
        self.decision_features = game.betting_features
        self.hand_size = self.hand_features(np.empty(0, np.int64)).shape[1]
        self.round_flags = round_flags(self.rounds)  # among the decision's features

    def rounds_of(self, keys: Keys) -> Indices:
        return signed(keys)[:, 0] >> ROUND_SHIFT & 3

    def hand_features(self, hands: Indices) -> Floats:
        return self._game.card_features(hands.view(np.uint64).reshape(-1, 1))


class TowersNetwork(Network):
    needs = "sampler=block"
    rows: SplitRows

    def __init__(self, game: Game, spec: NetworkSpec, device: str = "cpu") -> None:
        super().__init__(game, spec, device)
        self._cards = [name for name in self.named if name.startswith("cards")]
        self._betting = [name for name in self.named if name.startswith("betting")]
        self._legal_actions = lru_cache(_LISTS_KEPT)(self._find_legal_actions)

    @classmethod
    def rows_of(cls, game: Game) -> SplitRows:
        return SplitRows(game)

    @classmethod
    def suits(cls, rows: Rows) -> bool:
        return isinstance(rows, SplitRows)

    @classmethod
    def sizes_for(cls, rows: Rows) -> dict[str, int]:
        assert isinstance(rows, SplitRows)
        return super().sizes_for(rows) | {"card_features": rows.hand_size, "rounds": rows.rounds}

    @classmethod
    def shapes(cls, spec: NetworkSpec) -> Shapes:
        """The betting tower has as many hidden layers, all as wide as the card tower's first."""
        sizes, hidden = spec.sizes, spec.hidden
        cards, vectors = [sizes["card_features"], *hidden], sizes["outputs"] * hidden[-1]
        betting = [sizes["features"] - cards[0], *[hidden[0]] * len(hidden), vectors]
        shapes: Shapes = {}
        for index, (read, made) in enumerate(pairwise(cards)):
            shapes[f"cards{index}"] = sizes["rounds"], made, read
        for index, (read, made) in enumerate(pairwise(betting)):
            shapes[f"betting{index}"] = made, read
        return shapes

    def reset(self, rng: np.random.Generator) -> Self:
        """He's initialisation, with every action's vector at zero."""
        self.flat.zero_()
        for parameter in list(self.named.values())[:-1]:
            values = rng.normal(0, (2 / parameter.shape[-1]) ** 0.5, parameter.shape)
            parameter.detach().copy_(torch.from_numpy(values))
        return self

    def forward(self, features: Tensor) -> Tensor:
        """Every round's card tower runs, and the features' flags pick one."""
        named, rows = self.named, self.rows
        cards, betting = features[:, : rows.hand_size], features[:, rows.hand_size :]
        by_round = activations(cards, [named[name] for name in self._cards])[-1].relu()
        hands = (by_round * betting[:, rows.round_flags].transpose(0, 1).unsqueeze(2)).sum(dim=-3)
        actions = activations(betting, [named[name] for name in self._betting])[-1]
        actions = actions.reshape(*hands.shape[:-1], rows.actions, self.spec.hidden[-1])
        return (actions * hands.unsqueeze(-2)).sum(dim=-1)

    def outputs_of_stack(self, parameters: Parameters, keys: Keys, features: Tensor) -> Floats:
        """Each distinct hand and decision goes through its tower once."""
        (decisions, hands), size = self.rows.split(keys), self.rows.hand_size
        rounds, distinct = self.rows.rounds_of(keys), group_keys(decisions)
        betting = [parameters[name] for name in self._betting]
        actions = activations(features[distinct.first_row, size:], betting)[-1]
        actions = actions.view(*actions.shape[:2], self.rows.actions, -1)
        outputs = np.empty((len(actions), len(keys), self.rows.actions), np.float32)
        for round_ in np.unique(rounds).tolist():
            own = np.flatnonzero(rounds == round_)
            held = group_keys(hands[own].view(np.uint64)[:, None])
            cards = [parameters[name][:, round_] for name in self._cards]
            vectors = activations(features[own[held.first_row], :size], cards)[-1].relu_()
            products = actions[:, distinct.of_row[own]] * vectors[:, held.of_row, None]
            outputs[:, own] = products.sum(dim=3)
        return outputs

    def outputs_at_infosets(self, keys: Keys) -> Floats:
        outputs = np.empty((len(keys), self.rows.actions), np.float32)
        rounds = self.rows.rounds_of(keys)
        for round_ in np.unique(rounds).tolist():
            own = np.flatnonzero(rounds == round_)
            for part in (own[part] for part in passes(len(own))):
                decisions, hands = self.rows.split(keys[part])
                distinct = group_keys(decisions)
                actions = self._actions(distinct.keys)[distinct.of_row]
                outputs[part] = (actions * self._hands(hands, round_)[:, None]).sum(dim=2).cpu()
        return outputs

    def outputs_at_legal(self, decisions: Keys, hands: Indices) -> Floats:
        vectors = self._hands(hands, int(self.rows.rounds_of(decisions)[0]))
        return (self._legal_actions(decisions.tobytes()) @ vectors.T).cpu().numpy()

    def load(self, weights: Weights) -> Self:
        self._legal_actions.cache_clear()
        return super().load(weights)

    def holding(self, hands: Indices) -> Callable[[Keys, Indices], Floats]:
        vectors = cache(partial(self._hands, hands))

        def outputs(decision: Keys, chosen: Indices) -> Floats:
            every = vectors(int(self.rows.rounds_of(decision[None])[0]))
            own = every.index_select(0, torch.from_numpy(chosen).to(self.device))
            return (own @ self._actions(decision[None])[0].T).cpu().numpy()

        return outputs

    @torch.no_grad()
    def _hands(self, hands: Indices, round_: int) -> Tensor:
        """[N, width]"""
        distinct = group_keys(hands.view(np.uint64)[:, None])  # suits make many hands alike
        layers = [self.named[name][round_] for name in self._cards]
        vectors = self.flat.new_empty(len(distinct.keys), self.spec.hidden[-1])
        for part in passes(len(vectors)):
            features = torch.tensor(self.rows.hand_features(hands[distinct.first_row[part]]))
            vectors[part] = activations(features.to(self.device), layers)[-1].relu_()
        return vectors.index_select(0, torch.from_numpy(distinct.of_row).to(self.device))

    def _find_legal_actions(self, keys: bytes) -> Tensor:
        """[R, width]"""
        decisions = np.frombuffer(keys, np.uint64).reshape(-1, self.rows.key_words).copy()
        return self._actions(decisions)[torch.from_numpy(self.rows.legal(decisions))]

    @torch.no_grad()
    def _actions(self, decisions: Keys) -> Tensor:
        """[D, A, width]"""
        features = torch.tensor(self.rows.decision_features(decisions)).to(self.device)
        vectors = activations(features, [self.named[name] for name in self._betting])[-1]
        return vectors.view(len(decisions), self.rows.actions, -1)


def activations(inputs: Tensor, layers: Sequence[Tensor]) -> list[Tensor]:
    """What each layer reads, and then what the last one gives, before any ReLU."""
    found = [inputs]  # ONNX has no `mT`
    for layer in layers[:-1]:
        found.append((found[-1] @ layer.transpose(-2, -1)).relu_())
    return [*found, found[-1] @ layers[-1].transpose(-2, -1)]
