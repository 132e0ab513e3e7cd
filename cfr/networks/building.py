"""Making a network for a game: a new one from the config, a saved one, or a stack of those."""

import pkgutil
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from cfr.networks.network import Network, RowNetwork
from cfr.networks.own import OwnNetwork, own_spec, require_unchanged
from cfr.networks.registry import ARCHITECTURES
from cfr.networks.spec import NetworkSpec, OwnSpec, SavedNetwork, Weights
from games.common.code_file import CodeFile, names_a_file
from games.common.errors import UsageError
from games.game import Floats, Game, Keys, Mask, Rows


def architecture_named(name: str) -> type[Network]:
    if names_a_file(name):
        return OwnNetwork
    if name not in ARCHITECTURES:
        raise UsageError(f"this sdcfr has no network architecture {name}. Upgrade sdcfr")
    return pkgutil.resolve_name(ARCHITECTURES[name])


def choose_spec(
    rows: Rows, name: str | CodeFile | None, hidden: tuple[int, ...], softmax: bool = False
) -> NetworkSpec:
    """For a network that is to be fitted to these rows."""
    name = name or next(one for one in ARCHITECTURES if architecture_named(one).suits(rows))
    architecture = architecture_named(str(name))
    if not architecture.suits(rows):
        raise UsageError(f"the {name} network needs {architecture.needs}")
    if isinstance(name, CodeFile):
        return own_spec(name, architecture.sizes_for(rows), softmax)
    return NetworkSpec(name, architecture.sizes_for(rows), hidden, softmax)


def make_network(game: Game, spec: NetworkSpec, device: str = "cpu") -> Network:
    """With all parameters at zero."""
    return architecture_named(spec.architecture)(game, spec, device)


def make_row_network(game: Game, spec: NetworkSpec, device: str) -> RowNetwork:
    """For a spec that was chosen for rows, which only such networks suit."""
    network = make_network(game, spec, device)
    assert isinstance(network, RowNetwork)
    return network


def saved_like(like: Network, flat: Tensor) -> SavedNetwork:
    """With other parameters, such as the mean of its own."""
    network = make_network(like.game, like.spec)
    network.flat.copy_(flat)
    return network.save()


def load_network(game: Game, saved: SavedNetwork) -> Network:
    return make_network(game, _spec_of(game, saved)).load(saved.weights)


def is_for_game(game: Game, saved: SavedNetwork, owner: str = "this player") -> bool:
    """Raises `UsageError` if it is for the game, and is a user's own that has since changed."""
    spec = _spec_of(game, saved)
    architecture = architecture_named(spec.architecture)
    try:
        rows = architecture.rows_of(game)
    except UsageError:
        return False
    shapes = {name: value.shape for name, value in saved.weights.items()}
    if not architecture.suits(rows) or spec.sizes != architecture.sizes_for(rows):
        return False
    if isinstance(spec, OwnSpec):
        require_unchanged(spec, shapes, owner)
        return True
    return bool(spec.hidden) and shapes == architecture.shapes(spec)


def _spec_of(game: Game, saved: SavedNetwork) -> NetworkSpec:
    return saved.spec or format_1_spec(saved.weights, game.feature_size, game.actions)


def format_1_spec(weights: Weights, features: int, actions: int) -> NetworkSpec:
    """From the tensors' names and shapes, and the sizes of the game that the file names."""
    widths: list[int] = []
    while (bias := weights.get(f"bias{len(widths)}")) is not None:
        widths.append(bias.size)
    if softmax := "logit_bias" in weights:
        widths.append(weights["logit_bias"].size)
    hidden, sizes = tuple(widths[:-1]), {"features": features, "outputs": actions}
    if "card_embedding" in weights:
        groups = len(weights["card_embedding"])
        return NetworkSpec("cards", sizes | {"card_groups": groups}, hidden, softmax)
    if hidden and (read := weights["weight0"].shape[-1]) != features:
        sizes = {"features": read, "outputs": widths[-1], "heads": widths[-1] // actions}
        return NetworkSpec("heads", sizes, hidden, softmax)
    return NetworkSpec("mlp", sizes, hidden, softmax)


class NetworkStack:
    """Many iterations' networks for one seat, run as one batched computation.

    Every parameter has the networks as its first dimension. `like` is any one of them.
    """

    def __init__(self, like: Network, parameters: dict[str, Tensor]) -> None:
        self._like, self._parameters = like, parameters

    @classmethod
    def of(cls, game: Game, networks: Sequence[SavedNetwork]) -> "NetworkStack":
        like = load_network(game, networks[0])
        stacked = ((name, np.stack([one.weights[name] for one in networks])) for name in like.named)
        return cls(like, {name: torch.from_numpy(values) for name, values in stacked})

    def __len__(self) -> int:
        return len(next(iter(self._parameters.values())))

    def split(self, size: int) -> Iterator["NetworkStack"]:
        for start in range(0, len(self), size):
            part = {name: values[start : start + size] for name, values in self._parameters.items()}
            yield NetworkStack(self._like, part)

    def network(self, index: int) -> SavedNetwork:
        weights = {name: values[index].numpy() for name, values in self._parameters.items()}
        return SavedNetwork(self._like.spec, weights)

    def strategy(self, outputs: Floats, legal: Mask) -> Floats:
        return self._like.strategy(outputs, legal)

    def outputs(self, keys: Keys, features: Tensor) -> Floats:
        """[networks, N, A] given the game's keys and their features."""
        with torch.inference_mode():
            return self._like.outputs_of_stack(self._parameters, keys, features)
