"""`check_game`: the rules that every game must keep, checked on random play."""

import copy
from collections.abc import Callable
from functools import partial

import numpy as np

from games.adapters.plain import Checked, PlainRules
from games.adapters.rules import Ruled
from games.capabilities import Enumerable, PerfectRecall, Textual
from games.common.errors import BrokenGameError, blaming_the_game
from games.game import Doubles, Game, Indices, Keys, Mask, States, Transition
from games.keys import group_keys

_CHANCE_DRAWS = 20_000


@blaming_the_game()
def check_game(game: Game, *, episodes: int = 1000, max_moves: int = 10_000, seed: int = 0) -> None:
    """Raise `BrokenGameError` with the rule that the game breaks, and the moves that lead there."""
    if isinstance(game, Ruled) and isinstance(game.rules, PlainRules):
        Checked(game.rules).play(episodes, max_moves, seed)
    episodes = min(episodes, game.batch_limit or episodes)
    _Check(game, episodes, np.random.default_rng(seed)).run(max_moves)


def require_trainable(game: Game, episodes: int = 8, max_moves: int = 10_000) -> None:
    """The part of the check whose failure would hang training, or end it in a puzzling error."""
    check = _Check(game, episodes, rng := np.random.default_rng(0))
    states = game.start(rng.random(episodes))
    for _ in range(max_moves):
        keys = game.keys(states)
        legal, shape = game.legal(keys), (len(states), game.feature_size)
        has_shape = game.features(keys).shape == shape
        check.require(has_shape, f"features must have the shape {list(shape)}")
        check.require(legal.any(axis=1), "a decision needs a legal action")
        actions = check.choose(legal)
        states, rewards, done = game.step(states, actions, rng.random(len(states)))
        check.require(np.isfinite(rewards).all(axis=1), "rewards must be finite")
        check.episodes, states = check.episodes[~done], states[~done]
        if not len(states):
            return
    check.require(False, f"the game must end, but goes on after {max_moves:,} moves")


class _Check:
    def __init__(self, game: Game, episodes: int, rng: np.random.Generator) -> None:
        self.game = game
        self.rng = rng
        self.episodes = np.arange(episodes)  # those still being played
        self.moves: list[list[str]] = [[] for _ in range(episodes)]
        self.last_key = np.zeros((episodes, game.players, game.key_words), np.uint64)
        self.last_action = np.full((episodes, game.players), -1)
        self.answers: dict[bytes, bytes] = {}
        self.key_of_encoding: dict[bytes, bytes] = {}

    def run(self, max_moves: int) -> None:
        game, draws = self.game, self.rng.random(len(self.episodes))
        states = game.start(draws)
        self.require(len(states) == len(draws), "start must give one state for each draw")
        if game.can_branch:
            again = game.keys(game.start(draws))
            self.require(_same(game.keys(states), again), "the same draw must give the same start")
        if isinstance(game, Enumerable):
            listed, probability = game.start_outcomes()
            self.check_chance(game.start, listed, probability)
        for _ in range(max_moves):
            keys = game.keys(states)
            seats, legal = self.check_infosets(keys)
            if isinstance(game, Textual):
                again = game.parse(game.describe(keys[:16]))
                self.require(_same(keys[:16], again), "parse must read back what describe writes")
            actions = self.choose(legal)
            if isinstance(game, PerfectRecall) and game.recalls:
                self.check_recall(game, keys, seats, actions)
            if isinstance(game, Enumerable):
                self.check_outcomes(game, states, actions)
            states, _rewards, done = self.check_step(states, keys, actions)
            self.episodes, states = self.episodes[~done], states[~done]
            if not len(states):
                return
        self.require(False, f"the game must end, but goes on after {max_moves:,} moves")

    def choose(self, legal: Mask) -> Indices:
        actions = (self.rng.random(legal.shape) + legal).argmax(axis=1)
        for episode, action in zip(self.episodes, actions, strict=True):
            self.moves[episode].append(self.game.action_names[action])
        return actions

    def check_infosets(self, keys: Keys) -> tuple[Indices, Mask]:
        game, rows = self.game, len(self.episodes)
        self.require_array("keys", keys, (rows, game.key_words), np.uint64)
        seats, legal, features = game.seats(keys), game.legal(keys), game.features(keys)
        self.require_array("seats", seats, (rows,), np.int64)
        self.require_array("legal", legal, (rows, game.actions), np.bool_)
        self.require_array("features", features, (rows, game.feature_size), np.float32)
        self.require((seats >= 0) & (seats < game.players), "the seat to act must exist")
        self.require(legal.any(axis=1), "a decision needs a legal action")
        self.require(np.isfinite(features).all(axis=1), "features must be finite")
        steady, distinct = np.ones((2, rows), bool)
        for row in range(rows):
            key, encoding = keys[row].tobytes(), seats[row].tobytes() + features[row].tobytes()
            answer = encoding + legal[row].tobytes()
            steady[row] = self.answers.setdefault(key, answer) == answer
            distinct[row] = self.key_of_encoding.setdefault(encoding, key) == key
        self.require(steady, "one information set must have one seat, legal set and encoding")
        if game.distinct_features:
            self.require(distinct, "two information sets of a seat must not share their features")
        return seats, legal

    def check_recall(
        self, game: PerfectRecall, keys: Keys, seats: Indices, actions: Indices
    ) -> None:
        earlier, taken = game.previous(keys)
        own = self.episodes, seats
        same_key = (taken < 0) | _same(earlier, self.last_key[own])
        right = same_key & (taken == self.last_action[own])
        self.require(right, "previous must give the same player's last decision")
        self.last_key[own], self.last_action[own] = keys, actions

    def check_step(self, states: States, keys: Keys, actions: Indices) -> Transition:
        game, rows, draws = self.game, len(states), self.rng.random(len(states))
        spare = copy.deepcopy(states) if game.can_branch else None
        step = game.step(states, actions, draws)
        self.require(len(step.states) == rows, "step must give one state for each state")
        self.require_array("rewards", step.rewards, (rows, game.players), np.float32)
        self.require_array("done", step.done, (rows,), np.bool_)
        self.require(np.isfinite(step.rewards).all(axis=1), "rewards must be finite")
        if spare is not None:
            is_opaque = states.dtype == object
            intact = _same(keys, game.keys(states)) if is_opaque else _same(states, spare)
            self.require(intact, "step must not change the parent state")
            backwards = game.step(spare[::-1].copy(), actions[::-1].copy(), draws[::-1].copy())
            alike = _same(self.signature(step), self.signature(backwards)[::-1])
            self.require(alike, "a step must depend on its own state, action and draw alone")
        return step

    def check_outcomes(self, game: Enumerable, states: States, actions: Indices) -> None:
        source, probability, children = game.step_outcomes(copy.deepcopy(states), actions)
        total = np.bincount(source, np.abs(probability), len(states))
        self.require(np.isclose(total, 1), "chance's probabilities must sum to one")
        if game.can_branch and states.dtype != object:
            first = Transition(*(column[source == 0] for column in children))
            repeated = np.zeros(_CHANCE_DRAWS, np.int64)
            sample = partial(game.step, states[repeated], actions[repeated])
            self.check_chance(sample, first, probability[source == 0])

    def check_chance(
        self,
        sample: Callable[[Doubles], States | Transition],
        listed: States | Transition,
        probability: Doubles,
    ) -> None:
        valid = np.isclose(probability.sum(), 1) and (probability >= 0).all()
        self.require(valid, "chance's probabilities must sum to one")
        drawn = sample(self.rng.random(_CHANCE_DRAWS))
        groups = group_keys(np.concatenate([self.signature(listed), self.signature(drawn)]))
        listed_group, drawn_group = np.split(groups.of_row, [len(probability)])
        expected = np.bincount(listed_group, probability, len(groups.keys)) * _CHANCE_DRAWS
        counts = np.bincount(drawn_group, minlength=len(expected))
        tolerance = 6 * np.sqrt(expected) + 6 * (expected > 0)
        fair = (np.abs(counts - expected) <= tolerance).all()
        self.require(fair, "chance must be drawn by the probabilities that are listed")

    def signature(self, result: States | Transition) -> Keys:
        """What can be seen of each result: numeric states whole, opaque ones by their key."""
        if not isinstance(result, Transition):
            no_rewards = np.zeros((len(result), 0), np.float32)
            result = Transition(result, no_rewards, np.zeros(len(result), bool))
        states, rewards, done = result
        keys = np.zeros((len(states), self.game.key_words), np.uint64)
        keys[~done] = self.game.keys(states[~done])
        numbers = [rewards, done[:, None]]
        if states.dtype != object:
            numbers.append(states.reshape(len(states), -1))
        return np.hstack([keys, np.hstack(numbers, dtype=np.float64).view(np.uint64)])

    def require_array(self, name: str, array: object, shape: tuple[int, ...], dtype: type) -> None:
        right = isinstance(array, np.ndarray) and array.shape == shape and array.dtype == dtype
        self.require(right, f"{name} must be a {dtype.__name__} array of shape {list(shape)}")

    def require(self, holds: Mask | np.bool_ | bool, rule: str) -> None:
        """`holds` is one answer for the batch, or one for each of its first rows."""
        if not np.all(holds):
            raise BrokenGameError.after(rule, self.moves[self.episodes[np.argmin(holds)]])


def _same(one: States, other: States) -> Mask:
    return (one == other).reshape(len(one), -1).all(axis=1)
