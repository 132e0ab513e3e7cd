"""The `heads` network: it reads a hand once, and answers all of its seat's decisions."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor, nn

from cfr.networks.mlp import MlpNetwork
from cfr.networks.network import Parameters, Picker
from games.game import Floats, Game, HandRows, Indices, Keys, Rows

_NEGLIGIBLE = 1e-9  # smaller probabilities lead to numbers so small that they are slow


class HeadsNetwork(MlpNetwork):
    needs = "sampler.heads=true"
    rows: HandRows

    @classmethod
    def rows_of(cls, game: Game) -> HandRows:
        return game.hand_rows()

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
        outputs = self.outputs_at(self.rows.keys_at(decisions[0], hands))
        return self._by_head(outputs).take(self.rows.heads_at(decisions), axis=1)

    def pick(self, keys: Keys, outputs: Floats) -> Floats:
        return self._by_head(outputs)[..., np.arange(len(keys)), self.rows.heads_at(keys), :]

    def picker(self) -> Picker:
        """It knows a decision by the nearest of the public features."""
        rows, heads = self.rows, self.rows.decisions_a_row
        public = torch.from_numpy(rows.decision_features)
        acting = torch.from_numpy(self.game.seats(rows.decisions))
        flags = torch.eye(heads)[rows.heads_at(rows.decisions)]

        def pick(outputs: Tensor, features: Tensor, seats: Tensor) -> Tensor:
            distances = (features[:, None, rows.feature_size :] - public).abs().sum(dim=2)
            nearest = (distances + (seats[:, None] != acting).float()).argmin(dim=1)
            by_head = outputs.view(-1, heads, self.game.actions)
            return (by_head * flags[nearest].unsqueeze(2)).sum(dim=1)

        return pick

    def predictions(self, logits: Tensor, targets: Tensor, weights: Tensor) -> Tensor:
        """Each head's probabilities times its reach, which is the sum of its targets."""
        # With the rows last, softmax is far faster.
        by_head = self.rows.decisions_a_row, self.game.actions, len(logits)
        legal = torch.where(weights > 0, logits, torch.finfo(logits.dtype).min)
        played = legal.T.contiguous().view(by_head).softmax(dim=1)
        nn.functional.threshold(played, _NEGLIGIBLE, 0, inplace=True)
        reach = targets.T.contiguous().view(by_head).sum(1, keepdim=True)
        return played.mul_(reach).flatten(0, 1).T

    def _by_head(self, outputs: Floats) -> Floats:
        return outputs.reshape(*outputs.shape[:-1], self.rows.decisions_a_row, self.game.actions)
