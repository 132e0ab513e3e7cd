"""The range charts along a betting tree, as the data that the page browses."""

from collections import deque
from typing import Any

from cfr.policies.policy import Policy
from games.game import Report
from games.questions import Ranged
from sdcfr.api.querying import in_range
from sdcfr.terminal.charts import colours, grid

_MOST_SPOTS = 300
_LEAST_SPOTS = 12
_MOST_ROWS = 3e7  # that the networks answer for, over all spots


def range_tree(policy: Policy, game: Ranged, board: str | None, report: Report) -> dict[str, Any]:
    """The shortest lines come first, as many as can be had in seconds."""
    first = game.ask("")
    most = min(_MOST_SPOTS, max(_LEAST_SPOTS, _MOST_ROWS / policy.passes / len(first.keys)))
    waiting, found = deque([""]), 1
    spots: list[dict[str, Any]] = []
    while waiting:
        result = in_range(policy, game.ask(spot := waiting.popleft()))
        later: dict[str, int | None] = {}
        for label, child in game.continuations(spot, board).items():
            later[label] = found if found < most else None
            if found < most:
                waiting.append(child)
                found += 1
        hands = {one.hand: _permille([one.reach, *one.probabilities]) for one in result.hands}
        spots.append(
            {
                "spot": result.spot,
                "seat": result.seat,
                "actions": result.actions,
                "colours": colours(result.actions),
                "overall": _permille(result.probabilities),
                "hands": hands,
                "later": list(later.items()),
            }
        )
        report("charting ranges", len(spots) / found)
    return {"grid": grid(first.hands), "spots": spots}


def _permille(shares: list[float]) -> list[int]:
    return [round(1000 * share) for share in shares]
