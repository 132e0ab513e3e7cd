"""Picking a bout's winner. A state, and its key, is the bout's number."""

import copy
from collections.abc import Sequence
from functools import cache
from typing import Self

import numpy as np

from games.capabilities import Narrated, NumberedStates, Outcomes, Scene
from games.common.errors import UsageError
from games.extras.fights.bouts import CORNERS, BoutFiles
from games.extras.fights.columns import encode
from games.extras.fights.parameters import Fights
from games.game import Doubles, Facts, Floats, Indices, Keys, States, Transition


@cache  # one instance, so that the files are read once
def make_fights(parameters: Fights) -> "FightsGame":
    return FightsGame(parameters)


class FightsGame(NumberedStates, Narrated):
    """It deals the held-out bouts, so every measure is on those. Learners get the others."""

    action_names = CORNERS
    distinct_features = False
    holds_out = True

    def __init__(self, parameters: Fights) -> None:
        self._portraits = None
        if parameters.portraits:
            from games.extras.fights.portraits import Portraits

            self._portraits = Portraits(parameters.portraits)
        reader = BoutFiles(parameters, self._portraits)
        self._bouts, self._untold_notes = reader.bouts, reader.notes
        self._winners = np.array([bout.winner for bout in self._bouts])
        self._training = np.array([not bout.held_out for bout in self._bouts])
        self._dealt = np.flatnonzero(~self._training)
        columns = []
        for name in reader.features:
            corners = list(zip(*(bout.cells[name] for bout in self._bouts), strict=True))
            columns.append(encode(name, corners, self._training, parameters.unit_words))
        self._features = np.hstack([np.ones((len(self._bouts), 1)), *columns], dtype=np.float32)
        self.feature_size = self._features.shape[1]

    def for_training(self) -> Self:
        if not self._training.any() or self.feature_size == 1:
            raise UsageError(
                "a network needs bouts that are not held out, and features: pass game.fighters, or"
                " list columns in game.features"
            )
        return self._dealing(np.flatnonzero(self._training))

    def for_practice(self) -> Self:
        """With the bouts that are not held out, as far as a model can be shown them."""
        faces = self._portraits
        dealt = [
            number
            for number in np.flatnonzero(self._training)
            if not faces
            or all(faces.has(name) and faces.jpeg(name) for name in self._bouts[number].names)
        ]
        if not dealt:
            raise UsageError("scored groups need bouts that are not held out: lower game.held_out")
        return self._dealing(np.array(dealt))

    def evaluation_facts(self, value: Sequence[float]) -> Facts:
        bouts, accuracy = len(self._dealt), (1 + value[0]) / 2
        # The longer side of Wilson's interval, which stays true near 0 and 1, and for few bouts.
        spread = 1.96 * (max(0, accuracy * (1 - accuracy)) * bouts + 1.96**2 / 4) ** 0.5
        ci95 = (spread + 1.96**2 * abs(accuracy - 0.5)) / (bouts + 1.96**2)
        always_red = float(np.mean(self._winners[self._dealt] == 0))
        return Facts(
            {"accuracy": accuracy, "ci95": ci95, "always_red": always_red, "bouts": bouts},
            [
                ("accuracy", f"{accuracy:.1%} ± {ci95:.1%} on {bouts:,} held-out bouts (95%)"),
                ("always red", f"{always_red:.1%}"),
                ("mean reward", f"{value[0]:+.2f}"),
            ],
        )

    def _dealing(self, bouts: Indices) -> Self:
        twin = copy.copy(self)
        twin._dealt = bouts
        return twin

    def start(self, draws: Doubles) -> States:
        return self._dealt[(draws * len(self._dealt)).astype(np.int64)]

    def step(self, states: States, actions: Indices, draws: Doubles) -> Transition:
        rewards = np.where(actions == self._winners[states], 1, -1).astype(np.float32)
        return Transition(states.copy(), rewards[:, None], np.ones(len(states), bool))

    def start_outcomes(self) -> tuple[States, Doubles]:
        return self._dealt.copy(), np.full(len(self._dealt), 1 / len(self._dealt))

    def step_outcomes(self, states: States, actions: Indices) -> Outcomes:
        return Outcomes.certain(self.step(states, actions, np.zeros(len(states))))

    def features(self, keys: Keys) -> Floats:
        if (keys >= len(self._features)).any():
            raise UsageError("the files have fewer bouts than when this run was stored")
        return self._features[keys[:, 0]]

    def rules_text(self) -> str:
        return (
            "Predict who wins a fight, the red corner or the blue one. Give a short commentary,"
            " then your pick. The right corner earns +1. The wrong one, or no answer, earns -1."
        )

    def scene(self, key: Keys) -> Scene:
        """Without names, which a model may know the results of."""
        bout, options = self._bouts[key[0, 0]], dict(enumerate(CORNERS))
        if self._portraits:
            images = tuple(self._portraits.jpeg(name) or b"" for name in bout.names)
            situation = "The first portrait is the red corner, and the second the blue one."
            return Scene(situation, options, 1 - bout.winner, images)
        lines = []
        for name, cells in bout.cells.items():
            texts = ["unknown" if cell.missing else cell.text for cell in cells]
            if len(texts) > 1:
                texts = [f"{corner} {text}" for corner, text in zip(CORNERS, texts, strict=True)]
            lines.append(f"{name}: {', '.join(texts)}")
        return Scene("\n".join(lines) or "Nothing is known of them.", options, 1 - bout.winner)
