"""What one network a seat plays at a batch of keys."""

from collections.abc import Sequence

import numpy as np

from cfr.networks.network import Network
from cfr.policies.policy import by_seat, greedy
from games.game import Doubles, Floats, Game, Keys


def strategy_at(keys: Keys, networks: Sequence[Network]) -> Floats:
    """[N, A] for the game's keys, in memory that does not grow with their features."""
    game = networks[0].game
    outputs = by_seat(game, keys, lambda seat: networks[seat].outputs_at_infosets)
    return networks[0].strategy(outputs, game.legal(keys))


def strategy_of_rows(keys: Keys, networks: Sequence[Network]) -> Floats:
    """The same for keys of the rows that the networks are fitted to, with all of a row's width."""
    rows = networks[0].rows
    outputs = by_seat(rows, keys, lambda seat: networks[seat].outputs_at)
    return networks[0].strategy(outputs, rows.legal(keys))


def deployed(game: Game, mass: Floats | Doubles) -> Doubles:
    """A lone player gains nothing by mixing, so it takes its likeliest action."""
    return greedy(normalised(mass)) if game.players == 1 else normalised(mass)


def normalised(mass: Floats | Doubles) -> Doubles:
    return mass / mass.sum(axis=1, keepdims=True, dtype=np.float64)
