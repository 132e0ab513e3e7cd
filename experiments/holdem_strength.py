"""How a hold'em run does against the bots and against itself after two minutes.

python experiments/holdem_strength.py runs/holdem
"""

import argparse
import json
from dataclasses import asdict
from pathlib import Path

import sdcfr

EARLY_SECONDS = 120


def early_player(run: Path, policy: str) -> str:
    """The first stored policy of this kind from two minutes on."""
    marker = "seconds/fit_average" if policy == "average" else "seconds/fit"
    lines = map(json.loads, (run / "metrics.jsonl").read_text().splitlines())
    first = next(line for line in lines if marker in line and line["seconds"] >= EARLY_SECONDS)
    return f"{run}@{first['iteration']}:{policy}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path)
    parser.add_argument("--hands", type=int, default=100_000)
    options = parser.parse_args()
    final = sdcfr.load(options.run)
    early = early_player(options.run, final.name)
    results = {}
    for opponent in ("uniform", "always-call", "always-raise", early):
        match = sdcfr.match([final, opponent], hands=options.hands)
        results[f"against {opponent}"] = {"mean": match.mean[0], "ci95": match.ci95[0]}
    if final.game.players == 2:
        bets = ["raise"] if "raise" in final.game.action_names else ["pot", "all-in"]
        for name, player in (("final", final), ("early", early)):
            bound = sdcfr.evaluate(player, method="lbr", hands=options.hands, bets=bets)
            results[f"local best response, {name}"] = asdict(bound)
    print(json.dumps(results, indent=2))


if __name__ == "__main__":
    main()
