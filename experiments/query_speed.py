"""Milliseconds for a query of `single` over 1,000 networks, beside running them one by one.

python experiments/query_speed.py
"""

import json
import timeit
from collections.abc import Callable
from functools import partial
from statistics import median

import numpy as np
import torch

import sdcfr
from cfr.networks.building import choose_spec, make_network
from cfr.networks.network import Network
from cfr.networks.spec import IterationStrategy
from cfr.policies.network_policies import SinglePolicy, strategy_at
from games.capabilities import PerfectRecall
from games.game import Game, Keys
from games.tree import with_ancestors
from sdcfr.inputs.config import load_plan

NETWORKS = 1000
SPOTS = {
    "leduc": "K Q rc/r",
    "push_fold": "AsKd all-in",
    "fhp": "AsKd 7h8h9c rc/r",
    "holdem_by_decision": "AsKd 7h8h9c 2s Qd r1 c / c r0.5 c / c c / r1",
}


def one_by_one(game: Game, keys: Keys, networks: list[Network]) -> None:
    for network in networks:
        strategy_at(keys, [network] * game.players)


def milliseconds(work: Callable[[], object]) -> float:
    work()
    return round(1000 * median(timeit.repeat(work, number=1, repeat=9)), 1)


def main() -> None:
    torch.set_num_threads(1)
    for name, spot in SPOTS.items():
        plan, rng = load_plan(name), np.random.default_rng(0)
        game = plan.env.build()
        assert isinstance(game, PerfectRecall)
        # The preset's shapes with random weights, whose values cannot change the time.
        hidden = plan.algorithm.advantage.hidden
        networks = [make_network(game, choose_spec(game, None, hidden)) for _ in range(NETWORKS)]
        policy = SinglePolicy(game)
        for number, network in enumerate(networks, 1):
            network.flat.copy_(torch.from_numpy(rng.normal(0, 0.1, len(network.flat))))
            policy.append([IterationStrategy(number, number, network.save())] * game.players)
        keys = with_ancestors(game, game.parse([spot]))[0].keys  # type: ignore[attr-defined]
        row = {
            "game": name,
            "query": milliseconds(partial(sdcfr.query, policy, spot)),
            "one_by_one": milliseconds(partial(one_by_one, game, keys, networks)),
        }
        print(json.dumps(row), flush=True)


if __name__ == "__main__":
    main()
