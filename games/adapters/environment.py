"""What Gymnasium's and PettingZoo's environments share as games.

A key's numbers are the observation, zeros up to the largest seat's, and the steps the seat took.
"""

import re
from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

import numpy as np

from games.adapters.parameters import FreeParameters, typed
from games.adapters.spaces import Actions, Observations
from games.adapters.stepwise import NO_NAME, Packed, object_array
from games.capabilities import Textual
from games.common.errors import UsageError, blaming_the_game, require_finite
from games.common.settings import require_no_thousands
from games.game import Doubles, Floats, Indices, Keys, States, Transition

LIMIT = "max_episode_steps"
DEFAULT_LIMIT = 1000
MAX_LIMIT = 10**6
_SEEDS = 2**31  # `np.random.RandomState` takes 32 bits, and simulators in C often 31
_SPOT = re.compile(r"(?P<numbers>[^@|]*)(@\s*(?P<steps>[0-9]{1,9})\s*)?(\|(?P<legal>[0-9\s,]+))?")


class SeatSpaces(NamedTuple):
    observations: Observations
    actions: Actions


class EnvState(Protocol):
    @property
    def env(self) -> Any: ...

    @property
    def key(self) -> bytes: ...


StateT = TypeVar("StateT", bound=EnvState)


def options_and_limit(
    parameters: FreeParameters, keywords: Iterable[str]
) -> tuple[dict[str, Any], Any]:
    """The arguments for an environment that has these keywords, and our own limit on its steps."""
    options = {key: typed(value) for key, value in parameters.spelled_as(keywords).items()}
    require_no_thousands(str(parameters.spelled_as([]).get(LIMIT)))
    limit = options.pop(LIMIT, None)
    return options, limit


def clock(steps: Floats, horizon: int) -> list[Any]:
    """Features of [N, 1] steps, which tell small counts apart as well as large ones."""
    return [steps / horizon, 4 / (4 + steps), 32 / (32 + steps)]


class EnvironmentGame(Packed, Textual, Generic[StateT]):
    """An environment is seeded from the start's draw, and then rolls its own dice."""

    can_branch = False
    batch_limit = 250

    def __init__(
        self, make: Callable[[], Any], limit: Any, first: Any, seats: Sequence[SeatSpaces]
    ) -> None:
        self._make, self.horizon = make, DEFAULT_LIMIT if limit is None else limit
        if type(self.horizon) is not int or not 1 <= self.horizon <= MAX_LIMIT:
            raise UsageError(f"game.{LIMIT} must be from 1 to {MAX_LIMIT:,}, not {limit}")
        self._idle, self._spaces, self.players = [first], seats, len(seats)
        names = [seat.actions.names for seat in seats]
        longest = max(names, key=len)
        agree = all(longest[: len(own)] == own for own in names)
        self.action_names = longest if agree else tuple(map(str, range(len(longest))))
        self._seen_size = max(seat.observations.size for seat in seats)
        super().__init__(self._seen_size + 1)

    @abstractmethod
    def _reset(self, env: Any, seed: int) -> StateT: ...

    @abstractmethod
    def _advance(self, state: StateT, action: int, earned: Floats) -> StateT | None:
        """None at the end. It adds the rewards to `earned`, [P]."""

    @blaming_the_game()
    def start(self, draws: Doubles) -> States:
        seeds = (int(draw * _SEEDS) for draw in draws.tolist())
        return object_array([self._reset(self._idle_env(), seed) for seed in seeds])

    @blaming_the_game()
    def step(self, states: States, actions: Indices, draws: Doubles) -> Transition:
        children, rewards = [], np.zeros((len(states), self.players), np.float32)
        for state, action, earned in zip(states, actions.tolist(), rewards, strict=True):
            children.append(child := self._advance(state, action, earned))
            if child is None:
                self._idle.append(state.env)
        require_finite(rewards, "rewards")
        done = np.array([child is None for child in children], bool)
        return Transition(object_array(children), rewards, done)

    def describe(self, keys: Keys) -> list[str]:
        spots = []
        rows = zip(self.seats(keys), self.numbers(keys), self.legal(keys), strict=True)
        for seat, numbers, legal in rows:
            observations, actions = self._spaces[seat]
            seen = " ".join(str(one).removesuffix(".0") for one in numbers[: observations.size])
            is_masked = legal.sum() < len(actions.listed)
            masked = f" | {' '.join(map(str, np.flatnonzero(legal)))}" * bool(is_masked)
            spots.append(f"{seen} @{numbers[-1]:.0f}{masked}")
        return spots

    def _parse(self, seat: int, spot: str) -> bytes:
        found, size = _SPOT.fullmatch(spot), self._spaces[seat].observations.size
        words = re.findall(r"[^\s,\[\]()]+", found["numbers"]) if found else []
        numbers = [float(word) for word in words if type(typed(word)) in (int, float)]  # keeps -0
        if not found or not len(words) == len(numbers) == size:
            raise UsageError(
                f"cannot read the spot {spot!r}: write the observation's {size} number(s), then"
                " any steps taken after @ and legal actions after |, as in '14 @20 | 0 2'"
            )
        steps, actions = int(found["steps"] or 0), len(self._spaces[seat].actions.listed)
        legal = set(map(int, re.findall("[0-9]+", found["legal"] or ""))) or range(actions)
        if steps >= self.horizon or max(legal) >= actions:
            limits = f"{self.horizon:,} steps and {actions} actions"
            raise UsageError(f"the spot {spot!r} cannot occur in a game of {limits}")
        return self.pack(NO_NAME, seat, legal, self._padded(numbers, steps))

    def _idle_env(self) -> Any:
        try:
            return self._idle.pop()
        except IndexError:
            return self._make()

    def _key(self, seat: int, observation: Any, steps: int, mask: Any) -> bytes:
        observations, actions = self._spaces[seat]
        if mask is None and isinstance(observation, dict):
            mask = observation.get("action_mask")
        legal = actions.legal(mask, steps)
        require_finite(
            numbers := self._padded(observations.row(observation), steps), "observations"
        )
        return self.pack(NO_NAME, seat, legal, numbers)

    def _padded(self, seen: list[float], steps: int) -> Floats:
        return np.array([*seen, *[0] * (self._seen_size - len(seen)), steps], np.float32)
