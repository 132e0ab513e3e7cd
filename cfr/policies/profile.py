"""What one network a seat plays at a batch of information sets."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch

from cfr.networks.network import ROWS_A_PASS, Network, network_inputs, passes
from cfr.policies.policy import greedy
from cfr.regret_matching import regret_matching, softmax
from games.game import Doubles, Floats, Game, Indices, Keys
from games.poker.public.hand_rows import HandRows, heads_of


def strategy_at(game: Game, keys: Keys, networks: Sequence[Network]) -> Floats:
    """[N, A] for keys of any seats, in memory that does not grow with their features."""
    outputs = np.empty((len(keys), game.actions), np.float32)
    with torch.inference_mode():
        for seat, rows, features in inputs_by_seat(game, keys, networks[0].rows_a_pass):
            outputs[rows] = own_heads(game, keys, rows, networks[seat].outputs(features))
    return (softmax if networks[0].softmax else regret_matching)(outputs, game.legal(keys))


def strategy_by_hand(rows: HandRows, keys: Keys, network: Network) -> Floats:
    """[N, W] from one seat's network with heads. Other rounds' columns mean nothing."""
    outputs = network.outputs_at(rows, keys)
    by_head = (part.reshape(-1, rows.game.actions) for part in (outputs, rows.legal(keys)))
    return (softmax if network.softmax else regret_matching)(*by_head).reshape(outputs.shape)


def own_heads(game: Game, keys: Keys, rows: Indices, outputs: Floats) -> Floats:
    """[..., N, A] out of a network's outputs for those rows of the keys."""
    if outputs.shape[-1] == game.actions:
        return outputs
    by_head = outputs.reshape(*outputs.shape[:-1], -1, game.actions)
    return by_head[..., np.arange(len(rows)), heads_of(game).of(keys[rows]), :]


def inputs_by_seat(
    game: Game, keys: Keys, size: int = ROWS_A_PASS
) -> Iterator[tuple[int, Indices, torch.Tensor]]:
    """A seat, some of its rows, and their features."""
    seats = game.seats(keys)
    for seat in range(game.players):
        rows = np.flatnonzero(seats == seat)
        for part in passes(len(rows), size):
            yield seat, rows[part], network_inputs(game, keys.take(rows[part], axis=0))


def deployed(game: Game, mass: Floats | Doubles) -> Doubles:
    """A lone player gains nothing by mixing, so it takes its likeliest action."""
    return greedy(normalised(mass)) if game.players == 1 else normalised(mass)


def normalised(mass: Floats | Doubles) -> Doubles:
    return mass / mass.sum(axis=1, keepdims=True, dtype=np.float64)
