"""The project's files that tests read."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
STORED_RUNS = ROOT / "tests/stored_runs"
TOY_GAMES = ROOT / "tests/support/toy_games.py"
TOY_ENVS = ROOT / "tests/support/toy_envs.py"


def manual_blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)
