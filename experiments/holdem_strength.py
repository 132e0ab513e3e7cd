"""How a hold'em run's strength grows: its bounds, and its matches against its earlier selves.

python experiments/holdem_strength.py runs/holdem --against always-call
"""

import argparse
import json
from itertools import combinations
from pathlib import Path
from typing import Any

import sdcfr


def stages(run: Path, policy: str) -> dict[str, str]:
    """The player at each time when an average network was stored, by that time."""
    lines = map(json.loads, (run / "metrics.jsonl").read_text().splitlines())
    return {
        f"{line['seconds'] / 60:.1f} minutes": f"{run}@{line['iteration']}:{policy}"
        for line in lines
        if "seconds/fit_average" in line
    }


def show(name: str, mean: float, ci95: float | None) -> None:
    print(
        json.dumps({"measure": name, "mean": round(mean), "ci95": ci95 and round(ci95)}), flush=True
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path)
    parser.add_argument("--hands", type=int, default=200_000, help="except between the stages")
    parser.add_argument("--against", nargs="*", default=[], help="players for the last stage")
    options = parser.parse_args()
    final = sdcfr.load(options.run)
    players, game = stages(options.run, final.name), final.game
    bets = ["raise"] if "raise" in game.action_names else ["pot", "all-in"]
    methods: dict[str, dict[str, Any]] = {"lbr": {"bets": bets}, "subgame": {}}
    for stage, player in players.items() if game.players == 2 else ():
        for method, own in methods.items():
            bound: Any = sdcfr.evaluate(player, method=method, hands=options.hands, **own)
            show(f"{method} at {stage}", bound.lower_bound, bound.ci95)
    for earlier, later in combinations(players, 2):
        match = sdcfr.match([players[later], players[earlier]], ranges=True)
        show(f"{later} against {earlier}", match.mean[0], match.ci95[0])
    for opponent in options.against:
        match = sdcfr.match([final, opponent], hands=options.hands)
        show(f"against {opponent}", match.mean[0], match.ci95[0])


if __name__ == "__main__":
    main()
