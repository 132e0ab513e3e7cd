"""The page's "Solve from here": one solve at a time in the background, and its latest results."""

import threading
from collections.abc import Callable
from typing import Any

from cfr.poker.study.analyst import Analyst
from cfr.poker.study.resolving import resolve
from cfr.policies.policy import Policy
from chief.machine import free_memory
from games.common.errors import UsageError
from sdcfr.poker.explore.positions import Point, Position, Solved

_KEPT = 3
_MEMORY_SHARE = 0.6  # of what is free


class BackgroundSolver:
    def __init__(self, analyst_of: Callable[[Policy], Analyst]) -> None:
        self.solutions: dict[Point, Solved] = {}
        self.status: dict[str, Any] = {"state": "idle"}
        self._analyst_of, self._stops, self._busy = analyst_of, list[bool](), threading.Lock()

    def start(self, point: Point, position: Position) -> None:
        if not self._busy.acquire(blocking=False):
            raise UsageError("Another solve is running. Wait for it, or cancel it.")
        self._stops, self.status = [], {"state": "running", "task": "preparing", "done": 0}
        threading.Thread(target=self._run, args=(point, position)).start()

    def cancel(self) -> None:
        self._stops.append(True)

    def _run(self, point: Point, position: Position) -> None:
        status = {"state": "failed", "error": "The solver failed. The terminal has the cause."}
        try:
            status = {"state": "solved" if self._solve(point, position) else "cancelled"}
        except UsageError as error:
            status["error"] = str(error)
        except MemoryError:
            status["error"] = "The memory ran out. Start a round later, or in a larger pot."
        finally:
            self.status = status
            self._busy.release()

    def _solve(self, point: Point, position: Position) -> bool:
        def report(task: str, done: float) -> None:
            self.status = {"state": "running", "task": task, "done": done}

        spare = _MEMORY_SHARE * free_memory()
        resolved = resolve(position.analyst.game, position.table, spare, report, self._stops)
        if resolved:
            seats = [position.seats[seat] for seat in resolved.seats]
            solved = Solved(self._analyst_of(resolved.policy), resolved, seats)
            self.solutions = dict([*self.solutions.items(), (point, solved)][-_KEPT:])
        return bool(resolved)
