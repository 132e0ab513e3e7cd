"""Episodes and scenes of adapted games. Only the rules' own states can name their moves."""

from functools import cache

import numpy as np

from games.adapters.flat import Flat
from games.adapters.ruled import Ruled
from games.adapters.rules import CHANCE, NO_DECISION, OVER, Rules, name_hash
from games.episode import Episode
from games.game import Keys
from games.scenes import Scene, plain_scene


def ruled_scene(rules: Rules, state: object) -> Scene:
    options = {move: rules.move_name(state, move) for move in rules.legal(state)}
    return plain_scene(f"You are player {rules.turn(state)}.\n{rules.view(state)}", options)


class RuledEpisode(Episode):
    """On the rules' own states, which name moves better than a batch can."""

    game: Ruled

    @property
    def key(self) -> Keys:
        return self.game.key_of(self._state)

    def scene(self) -> Scene:
        return ruled_scene(self.game.rules, self._state)

    def view(self) -> str:
        return self.game.rules.view(self._state)

    def _begin(self) -> None:
        self._settle(self.game.rules.root())

    def _step(self, action: int) -> None:
        self._settle(self.game.rules.after(self._state, action))

    def _settle(self, state: object) -> None:
        rules = self.game.rules
        while rules.turn(state) == CHANCE:
            outcomes, chances = zip(*rules.chances(state), strict=True)
            drawn = self._rng.choice(len(outcomes), p=np.array(chances) / sum(chances))
            state = rules.after(state, outcomes[drawn])
        self._state, self.done = state, rules.turn(state) == OVER
        self.returns = np.array(rules.payoffs(state), np.float64)


@cache
def scenes_by_key(game: Flat) -> dict[bytes, Scene]:
    rules, waiting = game.rules, [game.rules.root()]
    scenes = {name_hash(0, NO_DECISION): plain_scene(NO_DECISION, {0: game.action_names[0]})}
    while waiting:
        if (turn := rules.turn(state := waiting.pop())) == OVER:
            continue
        if turn >= 0 and (key := name_hash(turn, rules.information(state))) not in scenes:
            scenes[key] = ruled_scene(rules, state)
        waiting += [rules.after(state, move) for move in rules.moves(state)]
    return scenes
