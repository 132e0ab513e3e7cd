"""Push or fold: how long nine seats take, and what the game's engine says of three."""

import argparse
import json
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import sdcfr
from cfr.draws import sample_actions
from cfr.policies.policy import Policy
from cfr.policies.table import TablePolicy
from games.capabilities import AveragesLuck
from games.game import Floats, Indices, States
from games.keys import group_keys

NINE = "push_fold(players=9,stack=[8,12,5,20,10,15,7,25,9],ante=10,payouts=[50,30,20])"
_DEALS_AT_ONCE = 100_000
_RUNOUTS = 8


def engine_gains(policy: Policy, deals: int, seed: int = 1) -> dict[str, list[float]]:
    """By seat in mbb/g, from nothing but the game's `start` and `step`.

    `fitted` is the gain of the best response to all deals, which leans high. `crossed` is that
    of the response to each half of them on the other half, which leans low.
    """
    assert isinstance(policy, TablePolicy)
    assert isinstance(policy.game, AveragesLuck)
    game, rng = policy.game.with_runouts(_RUNOUTS), np.random.default_rng(seed)
    rows = {key.tobytes(): row for row, key in enumerate(policy.keys)}
    gained, value = np.zeros((2, len(rows))), np.zeros(game.players)
    batches = 2 * max(1, round(deals / 2 / _DEALS_AT_ONCE))

    def play(states: States, actions: Indices, half: int | None) -> Floats:
        """Payoffs. With a `half`, each later decision's other move is tried too."""
        after, paid, done = game.step(states, actions, rng.random(len(states)))
        if not done.all():
            paid[~done] = decide(after[~done], half)
        return paid

    def decide(states: States, half: int | None) -> Floats:
        keys = game.keys(states)
        strategy, everyone = policy.at_keys(keys).astype(np.float32), np.arange(len(keys))
        actions = sample_actions(strategy, everyone, rng.random(len(keys)))
        paid = play(states, actions, half)
        if half is not None:
            goes_in = 1 + game.legal(keys)[:, 2]
            other = play(states, np.where(actions, 0, goes_in), None)
            gain = (paid - other)[everyone, game.seats(keys)] * np.where(actions, 1, -1)
            groups = group_keys(keys)
            places = [rows[key.tobytes()] for key in groups.keys]
            gained[half, places] += np.bincount(groups.of_row, gain)
        return paid

    for batch in range(batches):
        states = game.start(rng.random(deals // batches))
        value += decide(states, batch % 2).sum(axis=0, dtype=np.float64)
    played, seats = 1 - policy.strategy[:, 0], game.seats(policy.keys)
    fitted = ((gained.sum(axis=0) > 0) - played) * gained.sum(axis=0)
    crossed = (((gained[::-1] > 0) - played) * gained).sum(axis=0)
    sums = {
        "value": value,
        "fitted": np.bincount(seats, fitted),
        "crossed": np.bincount(seats, crossed),
    }
    return {name: (one * game.unit.per_payoff / deals).tolist() for name, one in sums.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game", nargs="?", default=NINE)
    parser.add_argument("--check", type=float, default=0, help="deals for the engine's check")
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        sdcfr.solve(options.game, out=Path(folder, "compiled"), iterations=1, quiet=True)
        started = time.process_time()
        result = sdcfr.solve(options.game, out=Path(folder, "solved"), quiet=True)
        print(json.dumps(vars(result) | {"cpu_seconds": time.process_time() - started}), flush=True)
        if options.check:
            print(json.dumps(engine_gains(sdcfr.load(result), int(options.check))))


if __name__ == "__main__":
    main()
