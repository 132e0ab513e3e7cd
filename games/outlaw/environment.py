"""Outlaw as a Gymnasium environment."""

from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from games.outlaw.rules import ABILITIES, MAX_POINTS, MAX_STACKS, Effect, Outlaw

Observation = NDArray[np.uint8]


class OutlawEnvironment(gymnasium.Env[Observation, np.int64]):
    """Observes `[stacks, points]`, pays the damage dealt, and never ends by itself."""

    metadata = {"render_modes": ["human", "ansi"], "render_fps": 1}  # noqa: RUF012 - Gymnasium's

    def __init__(
        self, broadsides: bool = False, skull: bool = False, render_mode: str | None = None
    ) -> None:
        self.render_mode = "human" if render_mode == "console" else render_mode
        if self.render_mode not in (None, *self.metadata["render_modes"]):
            raise ValueError(f"render_mode must be human, ansi or None, not {render_mode!r}")
        self.action_space = gymnasium.spaces.Discrete(len(ABILITIES))
        highest = np.array([MAX_STACKS, MAX_POINTS], np.uint8)
        self.observation_space = gymnasium.spaces.Box(0, highest, dtype=np.uint8)
        self._rules = Outlaw(broadsides=broadsides, skull=skull)
        self._ability, self._effect = "start", Effect(0, 0, 0)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        return self._become("start", Effect(0, 0, 0)), {}

    def step(self, action: np.int64) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        if not self.action_space.contains(action):
            raise ValueError(f"an action is 0, 1 or 2, not {action!r}")
        roll = self._rules.roll(self._effect.stacks, self._effect.points, int(action))
        effect = roll.lucky if self.np_random.random() < roll.chance else roll.usual
        return self._become(ABILITIES[action], effect), float(effect.damage), False, False, {}

    def render(self) -> Any:
        damage, stacks, points = self._effect
        line = f"{self._ability:<16}{damage:>7,} damage   stacks {stacks}   points {points}"
        if self.render_mode == "ansi":
            return line
        print(line)
        return None

    def _become(self, ability: str, effect: Effect) -> Observation:
        self._ability, self._effect = ability, effect
        if self.render_mode == "human":
            self.render()
        return np.array([effect.stacks, effect.points], np.uint8)
