"""Train Outlaw, show the rotation that it learned, and play 20 steps with it.

python experiments/run_outlaw.py game.skull=true minutes=0.5
"""

import sys

import numpy as np

import sdcfr
from games.outlaw.game import OutlawGame
from games.outlaw.rules import MAX_POINTS
from sdcfr.inputs.yaml_source import read_overrides
from sdcfr.terminal.result_text import evaluation_text

STEPS = 20


def main() -> None:
    overrides = {setting.key: setting.value for setting in read_overrides(sys.argv[1:])}
    policy = sdcfr.load(sdcfr.train("outlaw", **overrides))
    game = policy.game
    assert isinstance(game, OutlawGame)
    print(evaluation_text(sdcfr.evaluate(policy)))

    rules = game.parameters
    middle = (rules.horizon + 1) // 2
    best = policy.probabilities(game.rotation_keys(middle)).argmax(axis=1)
    print(f"\nThe rotation with {middle} steps left:")
    print("stacks \\ points" + "".join(f"{points:>10}" for points in range(MAX_POINTS + 1)))
    for stacks, row in enumerate(best.reshape(-1, MAX_POINTS + 1)):
        names = (game.action_names[action].partition("_")[0] for action in row)
        print(f"{stacks:<15}" + "".join(f"{name:>10}" for name in names))

    print()
    env, total = sdcfr.OutlawEnvironment(rules.broadsides, rules.skull, render_mode="human"), 0.0
    (stacks, points), _ = env.reset(seed=0)
    for left in range(rules.horizon, max(rules.horizon - STEPS, 0), -1):
        action = np.int64(policy.probabilities([f"{stacks} {points} {left}"]).argmax())
        (stacks, points), damage, *_ = env.step(action)
        total += damage
    print(f"{total:,.0f} damage in all")


if __name__ == "__main__":
    try:
        main()
    except sdcfr.UsageError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
