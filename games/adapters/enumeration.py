"""Whether a game from outside is enumerated, and getting its tables once on a machine."""

import hashlib
import inspect
import json
import math
import random
from bisect import bisect
from collections.abc import Callable, Iterator
from itertools import accumulate, islice
from pathlib import Path
from typing import TypeVar

import numpy as np

from games.adapters import sources, waiting
from games.adapters.rules import CHANCE, OVER, Rules
from games.adapters.walk import MAX_DEPTH, Tables, walk
from games.common.table_cache import TableSet, cached_tables
from games.tree import MAX_NODES

MAX_STATES = MAX_NODES
BRIEF_STATES = 1_000_000  # a walk of some seconds
QUICK_STATES = 50_000  # a walk of a moment, which is not worth storing

# The paths that an estimate follows at once, and the factor by which it may be too high.
_ROUGH_PATHS, _ROUGH_ERROR = 32, 50
_CLOSE_PATHS, _CLOSE_ERROR = 4000, 1.2
_COMPARED = 10_000  # answers of the rules
_TASK = "Enumerating the game"

Result = TypeVar("Result")


def enumerate_rules(
    rules: Rules, origin: str | None = None, guarded: Rules | None = None, is_brief: bool = False
) -> Tables | None:
    """None if the game is too large.

    Tables are stored only with an `origin`, which names the rules' code and parameters. With
    `guarded`, the same rules under guard, every state is checked.
    """
    most = min(BRIEF_STATES, MAX_STATES) if is_brief else MAX_STATES

    def explained(task: Callable[[Rules], Result]) -> Result:
        try:
            return task(rules)
        except MemoryError:
            raise
        except Exception:
            if guarded:  # several times slower, but it names the rule and the moves
                task(guarded)
            raise

    def estimate(paths: int, error: float) -> float:
        states = explained(lambda one: estimate_states(one, paths, error * most))
        return states if states <= error * most else math.inf

    def walked(limit: int, progress: Callable[[int], None]) -> Tables | None:
        return explained(lambda one: walk(one, limit, progress, check=bool(guarded)))

    states = estimate(_ROUGH_PATHS, _ROUGH_ERROR) if rules.lists_chance else math.inf
    if states == math.inf or explained(_can_stall):
        return None
    if states < QUICK_STATES and (tables := walked(min(2 * QUICK_STATES, most), lambda _: None)):
        return tables
    if (states := estimate(_CLOSE_PATHS, _CLOSE_ERROR)) == math.inf:
        return None

    with waiting.display() as report:

        def build() -> TableSet:
            tables = walked(MAX_STATES, lambda seen: report(_TASK, min(0.99, seen / states)))
            files = json.dumps(sources.files_read() if guarded else {}).encode()
            made = tables._asdict() if tables else {"refused": np.ones(1, bool)}
            return made | {"files": np.frombuffer(files, np.uint8)}

        def announce() -> None:
            if states > BRIEF_STATES:
                size = f"about {states / 1e6:.1f} million states"
                report(f"{_TASK}, which has {size}. It is done once on this machine.", 0)

        if origin:
            name = explained(lambda one: _name(one, origin))
            found = cached_tables(name, build, _is_fresh, announce)
        else:
            found = build()
    return None if "refused" in found else Tables(*(found[field] for field in Tables._fields))


def estimate_states(rules: Rules, paths: int, stop_at: float = math.inf) -> float:
    """Knuth's estimate, for a sample of each depth that is spread evenly over the moves to it."""
    rng, level, stands_for, states = random.Random(0), [rules.root()], 1.0, 1.0
    for _ in range(MAX_DEPTH):
        moves = [() if rules.turn(state) == OVER else rules.moves(state) for state in level]
        ends = list(accumulate(map(len, moves)))
        states += stands_for * ends[-1]
        if not ends[-1] or states > stop_at:
            return states
        gap = max(1, ends[-1] / paths)
        picks = (int((one + rng.random()) * gap) for one in range(min(paths, ends[-1])))
        level = [
            rules.after(level[row := bisect(ends, pick)], moves[row][pick - ends[row]])
            for pick in picks
        ]
        stands_for *= gap
    return math.inf


def _can_stall(rules: Rules) -> bool:
    """Random play soon ends a game in which always passing would not."""
    for pick in (0, -1):
        state = rules.root()
        for _ in range(MAX_DEPTH):
            if rules.turn(state) == OVER:
                break
            state = rules.after(state, rules.moves(state)[pick])
        else:
            return True
    return False


def _name(rules: Rules, origin: str) -> str:
    """It covers how the rules behave now, for what no file tells, and the code that walks them."""
    digest = hashlib.sha256(f"{origin} {MAX_STATES} {rules.action_names}".encode(errors="replace"))
    for code in (Rules, type(rules), Tables):
        digest.update(Path(inspect.getfile(code)).read_bytes())
    for answer in islice(_answers(rules), _COMPARED):
        digest.update(answer if isinstance(answer, bytes) else ascii(answer).encode())
    return digest.hexdigest()[:32]


def _answers(rules: Rules) -> Iterator[object]:
    rng = random.Random(0)
    while True:
        state = rules.root()
        while (turn := rules.turn(state)) != OVER:
            if turn == CHANCE:  # sorted, as a set's order differs from process to process
                outcomes = sorted(rules.chances(state), key=lambda one: str(one[0]))
                moves = [outcome for outcome, chance in outcomes if chance > 0]
                yield from (chance for _, chance in outcomes)
            else:
                moves = list(rules.legal(state))
                yield turn, moves, rules.information(state)
                yield rules.features(state).tobytes()
            state = rules.after(state, rng.choice(moves))
        yield rules.payoffs(state)


def _is_fresh(stored: TableSet) -> bool:
    return sources.are_unchanged(json.loads(stored["files"].tobytes()))
