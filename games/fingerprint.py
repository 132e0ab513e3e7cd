"""How a game behaves along seeded paths, so that a stored run notices when it has changed.

Stored runs rest on these paths and sums, so any change to them needs a new `_VERSION`.
"""

import hashlib
import math
import random
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Any

import numpy as np

from games.adapters.rules import CHANCE, OVER, Ruled
from games.adapters.stepwise import Packed
from games.capabilities import OpenSpielTwin
from games.common.errors import UsageError, blaming_the_game
from games.game import Doubles, Game

Fingerprint = Mapping[str, Any]
_Seen = Iterator[tuple[str, Any]]  # a part's name, and text or an array of numbers

_VERSION = 1
_EPISODES, _SLOW_EPISODES, _MOVES, _MOST_SEEN = 256, 16, 200, 6000
_ROUNDING = 1e-5  # of the sum of sizes: another machine's numbers differ in their last digits
_PARTS = ("moves of chance", "legal moves", "information sets", "features", "payoffs")


def fingerprint(game: Game) -> Fingerprint:
    """Without the parts that differ by themselves, as they do in a game that rolls its own dice."""
    return _fingerprint(game, _usual_episodes(game))


def require_unchanged(game: Game, stored: Fingerprint | None, owner: str) -> None:
    if not stored or stored.get("version") != _version(game):
        return

    def changes(episodes: int) -> list[str]:
        now = _fingerprint(game, episodes)
        return [name for name, part in stored.items() if not is_same(part, now.get(name))]

    changed = changes(usual := _usual_episodes(game))
    if changed and isinstance(game, OpenSpielTwin) and isinstance(game, Ruled):
        # It may have been enumerated then and not now, or the other way round.
        changed = min(changed, changes(_EPISODES + _SLOW_EPISODES - usual), key=len)
    if changed:
        # Other actions or moves lead along other paths, where everything differs.
        first = next((name for name in ("players", "actions", *_PARTS[:2]) if name in changed), "")
        raise UsageError(
            f"the game has changed since {owner} was made, in its {first or ' and '.join(changed)}."
            " Go back to the game as it was, or train again"
        )


def is_same(stored: Any, now: Any, rounding: float = _ROUNDING) -> bool:
    if isinstance(stored, list) and isinstance(now, list):
        return bool(abs(stored[0] - now[0]) <= rounding * stored[1])
    return bool(stored == now)


def summed(arrays: Iterable[Any]) -> list[float]:
    """A sum with fixed weights, and the sum of the sizes of its terms."""
    numbers = np.concatenate([np.ravel(one) for one in arrays], dtype=np.float64)
    weighted = np.nan_to_num(numbers) * scattered(len(numbers))
    return [float(weighted.sum()), float(np.abs(weighted).sum())]


def scattered(*shape: int) -> Doubles:
    """Numbers from -1 to 1 that look random, and are the same in every version."""
    return np.sin(1 + np.arange(math.prod(shape)) ** 1.5).reshape(shape)


def _version(game: Game) -> int:
    return getattr(game, "fingerprint_version", _VERSION)


def _usual_episodes(game: Game) -> int:
    # OpenSpiel's large games change only with its releases, and a deal of bridge takes a second.
    may_be_slow = isinstance(game, OpenSpielTwin) or not isinstance(game, Ruled)
    return _SLOW_EPISODES if game.batch_limit and may_be_slow else _EPISODES


@blaming_the_game()
def _fingerprint(game: Game, episodes: int) -> Fingerprint:
    steady = {}
    if not isinstance(game, Ruled) or game.rules.lists_chance:
        first, second = _summary(game, episodes), _summary(game, episodes)
        steady = {name: part for name, part in first.items() if part == second.get(name)}
    names = {"players": game.players, "actions": _digest(game.action_names)}
    return {"version": _version(game), **names, "number of features": game.feature_size, **steady}


def _summary(game: Game, episodes: int) -> dict[str, Any]:
    """Text as a hash, and numbers `summed`."""
    parts = defaultdict(list)
    seen = _by_states(game, episodes) if isinstance(game, Ruled) else _by_batches(game, episodes)
    for name, value in islice(seen, _MOST_SEEN):
        parts[name].append(value)
    return {
        name: _digest(values) if isinstance(values[0], str) else summed(values)
        for name, values in parts.items()
    }


def _by_states(game: Ruled, episodes: int) -> _Seen:
    rules, rng = game.rules, random.Random(0)
    for _ in range(episodes):
        state = rules.root()
        for _ in range(_MOVES):
            if (turn := rules.turn(state)) == OVER:
                break
            if turn == CHANCE:  # sorted, as the order in which a game lists them means nothing
                outcomes = sorted(rules.chances(state), key=lambda one: str(one[0]))
                moves = [outcome for outcome, chance in outcomes if chance > 0]
                yield "moves of chance", np.array([chance for _, chance in outcomes])
            else:
                moves = list(rules.legal(state))
                yield "legal moves", f"{turn} {moves}"
                yield "information sets", rules.information(state)
                yield "features", rules.features(state)
            state = rules.after(state, moves[int(rng.random() * len(moves))])
        yield "payoffs", np.array(rules.payoffs(state))


def _by_batches(game: Game, episodes: int) -> _Seen:
    rng = random.Random(0)  # whose numbers, unlike numpy's, are the same in every version

    def draws(count: int) -> Any:
        return np.array([rng.random() for _ in range(count)])

    states = game.start(draws(episodes))
    for _ in range(_MOVES // 4):
        keys = game.keys(states)
        legal = game.legal(keys)
        yield "legal moves", f"{game.seats(keys).tolist()} {np.flatnonzero(legal).tolist()}"
        if not isinstance(game, Packed):  # whose keys are its features again
            yield "information sets", str(keys.tolist())
        yield "features", game.features(keys)
        passed = legal.cumsum(axis=1) > (draws(len(keys)) * legal.sum(axis=1))[:, None]
        states, rewards, done = game.step(states, passed.argmax(axis=1), draws(len(keys)))
        yield "payoffs", rewards
        if not len(states := states[~done]):
            return


def _digest(texts: Any) -> str:
    return hashlib.sha256("\0".join(texts).encode(errors="replace")).hexdigest()[:16]
