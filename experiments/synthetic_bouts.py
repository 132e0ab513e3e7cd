"""Write synthetic bouts with a planted signal. No fighter in them is a person.

python experiments/synthetic_bouts.py games/extras/fights/synthetic_sample \\
    --bouts 600 --fighters 120
"""

import argparse
import csv
from pathlib import Path

import numpy as np
from numpy.typing import NDArray


def write_bouts(folder: Path, bouts: int, fighters: int, seed: int = 0) -> NDArray[np.float64]:
    """Returns each bout's true chance that Red wins."""
    rng = np.random.default_rng(seed)
    height, age = rng.normal(178, 8, fighters).round(), rng.integers(21, 41, fighters)
    reach, weight = (height + rng.normal(3, 6, fighters)).round(), (height - 102).round()
    southpaw = rng.random(fighters) < 0.25
    skill = 0.05 * reach - 0.09 * age + 0.5 * southpaw
    red = rng.integers(fighters, size=bouts)
    blue = (red + rng.integers(1, fighters, size=bouts)) % fighters
    chance = 1 / (1 + np.exp(skill[blue] - skill[red] - 0.3))
    names = np.array([f"Synthetic {number:04d}" for number in range(fighters)])
    tables = {
        "fighters": {
            "name": names,
            **{"height": height, "weight": weight, "reach": reach, "age": age},
            "stance": np.where(southpaw, "Southpaw", "Orthodox"),
        },
        "bouts": {
            "r_fighter": names[red],
            "b_fighter": names[blue],
            "winner": np.where(rng.random(bouts) < chance, "Red", "Blue"),
        },
    }
    folder.mkdir(parents=True, exist_ok=True)
    for name, columns in tables.items():
        with (folder / f"{name}.csv").open("w", newline="", encoding="utf-8") as file:
            rows = zip(*(column.tolist() for column in columns.values()), strict=True)
            csv.writer(file, lineterminator="\n").writerows([list(columns), *rows])
    return chance


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--bouts", type=int, default=6000)
    parser.add_argument("--fighters", type=int, default=1500)
    options = parser.parse_args()
    chances = write_bouts(options.folder, options.bouts, options.fighters)
    print(f"The best possible accuracy is {np.maximum(chances, 1 - chances).mean():.1%}")
