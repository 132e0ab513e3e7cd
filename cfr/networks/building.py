"""Making a network for a game: a new one from the config, or a saved one again."""

import pkgutil

from cfr.networks.layered import LayeredNetwork
from cfr.networks.migration import format_1_spec
from cfr.networks.network import Network
from cfr.networks.registry import ARCHITECTURES
from cfr.networks.spec import NetworkSpec, SavedNetwork
from games.errors import UsageError
from games.game import Game, Rows


def architecture_named(name: str) -> type[Network]:
    if name not in ARCHITECTURES:
        raise UsageError(f"this sdcfr has no network architecture {name}. Upgrade sdcfr")
    return pkgutil.resolve_name(ARCHITECTURES[name])


def choose_spec(
    rows: Rows, name: str | None, hidden: tuple[int, ...], softmax: bool = False
) -> NetworkSpec:
    """For a network that is to be fitted to these rows."""
    name = name or next(one for one in ARCHITECTURES if architecture_named(one).suits(rows))
    architecture = architecture_named(name)
    if not architecture.suits(rows):
        raise UsageError(f"the {name} network needs {architecture.needs}")
    return NetworkSpec(name, architecture.sizes_for(rows), hidden, softmax)


def make_network(game: Game, spec: NetworkSpec, device: str = "cpu") -> Network:
    """With all parameters at zero."""
    return architecture_named(spec.architecture)(game, spec, device)


def make_layered_network(game: Game, spec: NetworkSpec, device: str) -> LayeredNetwork:
    """For a spec that was chosen for rows, which only such networks suit."""
    network = make_network(game, spec, device)
    assert isinstance(network, LayeredNetwork)
    return network


def load_network(game: Game, saved: SavedNetwork) -> Network:
    return make_network(game, _spec_of(game, saved)).load(saved.weights)


def is_for_game(game: Game, saved: SavedNetwork) -> bool:
    spec = _spec_of(game, saved)
    architecture = architecture_named(spec.architecture)
    try:
        rows = architecture.rows_of(game)
    except UsageError:
        return False
    shapes = {name: value.shape for name, value in saved.weights.items()}
    sized = bool(spec.hidden) and spec.sizes == architecture.sizes_for(rows)
    return sized and architecture.suits(rows) and shapes == architecture.shapes(spec)


def _spec_of(game: Game, saved: SavedNetwork) -> NetworkSpec:
    return saved.spec or format_1_spec(saved.weights, game.feature_size, game.actions)
