"""A policy's networks as one ONNX model. docs/using.md describes its inputs."""

import io
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from cfr.policies.network_policies import NetworkPolicy, SinglePolicy
from games.common.errors import UsageError, missing_extra

try:
    import onnx
except ImportError:
    raise missing_extra("an ONNX export", "onnx") from None

_OPSET = 17
_INPUTS = ("features", "legal", "seat")
_LOWEST = -1e30
_MOST_BYTES = 2 * 10**9  # of weights, as a model must stay under 2 GiB


class _Model(nn.Module):
    """`NetworkPolicy.at_keys`, in operations that ONNX has."""

    def __init__(self, policy: NetworkPolicy) -> None:
        super().__init__()
        self.game = policy.game
        self.networks: Any = nn.ModuleList(policy.networks)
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


def encode_onnx(policy: NetworkPolicy | SinglePolicy, facts: Mapping[str, str]) -> bytes:
    model = _drawing(policy) if isinstance(policy, SinglePolicy) else _traced(_Model(policy))
    onnx.helper.set_model_props(model, dict(facts))
    return model.SerializeToString()


def _drawing(policy: SinglePolicy) -> onnx.ModelProto:
    """One iteration's model, which takes each seat's weights from the iteration that it drew."""
    game, make = policy.game, onnx.helper.make_node
    saved = [
        [policy.network(seat, index) for index in range(policy.passes)]
        for seat in range(game.players)
    ]
    module = _Model(NetworkPolicy(game, policy.name, 0, [own[0] for own in saved]))
    if policy.passes * sum(network.flat.nbytes for network in module.networks) > _MOST_BYTES:
        raise UsageError(
            f"the networks of {policy.passes:,} iterations are too large for an ONNX file. Export"
            " an earlier RUN@N, or train with single.memory"
        )
    model = _traced(module, weights_as_inputs=True)
    # A user's module has its parameters under names of its own, on the same memory.
    names = {
        parameter.data_ptr(): (seat, name)
        for seat, network in enumerate(module.networks)
        for name, parameter in network.named.items()
    }
    graph, tensors = model.graph, module.state_dict()
    constants = {"edges": policy.chances.cumsum()[:-1, None].astype(np.float32)}
    constants |= {"first_axis": np.array([0], np.int64)}
    constants |= {f"seat_{seat}": np.array(seat, np.int64) for seat in range(game.players)}
    nodes = [
        make("LessOrEqual", ["edges", "draws"], ["passed"]),
        make("Cast", ["passed"], ["counted"], to=onnx.TensorProto.INT64),
        make("ReduceSum", ["counted", "first_axis"], ["drawn"], keepdims=0),
        *(make("Gather", ["drawn", f"seat_{n}"], [f"drawn_{n}"]) for n in range(game.players)),
    ]
    for weight in graph.initializer:
        if found := names.get(tensors[weight.name].data_ptr()):
            seat, name = found
            stack = np.stack([network.weights[name] for network in saved[seat]])
            nodes.append(make("Gather", [f"{weight.name}.all", f"drawn_{seat}"], [weight.name]))
            weight.CopyFrom(onnx.numpy_helper.from_array(stack, f"{weight.name}.all"))
    graph.initializer.extend(map(onnx.numpy_helper.from_array, constants.values(), constants))
    for node in reversed(nodes):
        graph.node.insert(0, node)
    del graph.input[len(_INPUTS) :]
    draws = onnx.helper.make_tensor_value_info("draws", onnx.TensorProto.FLOAT, [game.players])
    graph.input.append(draws)
    return model


def _traced(module: _Model, weights_as_inputs: bool = False) -> onnx.ModelProto:
    """Weights that are inputs stay as they are, and equal ones are not merged."""
    game, file = module.game, io.BytesIO()
    legal = torch.ones(2, game.actions, dtype=torch.bool)
    example = torch.zeros(2, game.feature_size), legal, torch.zeros(2, dtype=torch.int64)
    with warnings.catch_warnings():
        # The tracing exporter is deprecated, but its successor needs another large package.
        warnings.simplefilter("ignore")
        torch.onnx.export(
            module,
            example,
            file,  # type: ignore[arg-type]
            dynamo=False,
            keep_initializers_as_inputs=weights_as_inputs,
            do_constant_folding=not weights_as_inputs,
            opset_version=_OPSET,
            input_names=list(_INPUTS),
            output_names=["probabilities"],
            dynamic_axes={name: {0: "rows"} for name in (*_INPUTS, "probabilities")},
        )
    model = onnx.load_from_string(file.getvalue())
    if game.players == 1:  # tracing drops an input that nothing reads
        seat = onnx.helper.make_tensor_value_info("seat", onnx.TensorProto.INT64, ["rows"])
        model.graph.input.append(seat)
    return model
