"""The scenes of an enumerated game. Only the rules' own states can name their moves."""

from functools import cache

from games.adapters.flat import Flat
from games.adapters.rules import NO_DECISION, OVER, name_hash
from games.episode import ruled_scene
from games.scenes import Scene, plain_scene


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
