"""The average networks as one ONNX model. docs/using.md describes its inputs."""

import io
import warnings
from collections.abc import Mapping

import torch
from torch import Tensor, nn

from cfr.policies.network_policies import NetworkPolicy
from games.common.errors import missing_extra

try:
    import onnx
except ImportError:
    raise missing_extra("an ONNX export", "onnx") from None

_OPSET = 17
_INPUTS = ("features", "legal", "seat")
_LOWEST = -1e30


class _Model(nn.Module):
    """`NetworkPolicy.at_keys`, in operations that ONNX has."""

    def __init__(self, policy: NetworkPolicy) -> None:
        super().__init__()
        self.networks = nn.ModuleList(policy.networks)
        self._by_seat = [network.without_keys() for network in policy.networks]
        self._softmax = policy.networks[0].spec.softmax

    def forward(self, features: Tensor, legal: Tensor, seat: Tensor) -> Tensor:
        outputs = self._by_seat[0](features, seat)
        for other in range(1, len(self.networks)):
            own = self._by_seat[other](features, seat)
            outputs = torch.where(seat[:, None] == other, own, outputs)
        outputs = torch.where(legal, outputs, _LOWEST)
        best = outputs.amax(dim=1, keepdim=True)
        if len(self.networks) == 1:
            return (torch.arange(outputs.shape[1]) == outputs.argmax(dim=1, keepdim=True)).float()
        if self._softmax:
            return outputs.softmax(dim=1)
        mass = torch.where(best > 0, outputs.relu(), (outputs == best).float())
        return mass / mass.sum(dim=1, keepdim=True)


def encode_onnx(policy: NetworkPolicy, facts: Mapping[str, str]) -> bytes:
    game, file = policy.game, io.BytesIO()
    legal = torch.ones(2, game.actions, dtype=torch.bool)
    example = torch.zeros(2, game.feature_size), legal, torch.zeros(2, dtype=torch.int64)
    with warnings.catch_warnings():
        # The tracing exporter is deprecated, but its successor needs another large package.
        warnings.simplefilter("ignore")
        torch.onnx.export(
            _Model(policy),
            example,
            file,  # type: ignore[arg-type]
            dynamo=False,
            opset_version=_OPSET,
            input_names=list(_INPUTS),
            output_names=["probabilities"],
            dynamic_axes={name: {0: "rows"} for name in (*_INPUTS, "probabilities")},
        )
    model = onnx.load_from_string(file.getvalue())
    if game.players == 1:  # tracing drops an input that nothing reads
        seat = onnx.helper.make_tensor_value_info("seat", onnx.TensorProto.INT64, ["rows"])
        model.graph.input.append(seat)
    onnx.helper.set_model_props(model, dict(facts))
    return model.SerializeToString()
