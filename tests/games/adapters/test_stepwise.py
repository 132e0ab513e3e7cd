"""A batch steps as its states would one by one, and has the same keys bit for bit."""

import re
from collections import namedtuple
from dataclasses import make_dataclass
from hashlib import blake2b

import numpy as np
import pyspiel
import pytest

from games.adapters.openspiel import OpenSpielRules
from games.adapters.plain import PlainRules
from games.adapters.rules import CHANCE, OVER, name_hash, text_features
from games.adapters.stepwise import Stepwise
from tests.games.adapters.test_plain_games import Counting, Dice


class Listed(Dice):
    def features(self):
        return [self.dice[self.turn()] / 3, len(self.moves), True]


class Shaped(Dice):
    def features(self):
        return np.full((2, 2), self.dice[self.turn()] / 3)


def settled(rules, state, draw):
    while rules.turn(state) == CHANCE:
        outcomes, chances = zip(*rules.chances(state), strict=True)
        state = rules.after(state, outcomes[np.searchsorted(np.cumsum(chances), draw, "right")])
        mixed = (int(draw * 2**64) + 0x9E3779B97F4A7C15) % 2**64
        mixed = (mixed ^ mixed >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        mixed = (mixed ^ mixed >> 27) * 0x94D049BB133111EB % 2**64
        draw = ((mixed ^ mixed >> 31) >> 11) / 2**53
    return state


def simple_key(game, state):
    rules, seat = game.rules, game.rules.turn(state)
    name = name_hash(seat, rules.information(state))
    return game.pack(name, seat, rules.legal(state), rules.features(state))


@pytest.mark.parametrize(
    "source",
    [
        "phantom_ttt",
        "leduc_poker(players=3)",
        "goofspiel(num_cards=4)",  # simultaneous
        "cliff_walking(horizon=12)",  # rewards along the way
        "go(board_size=9,max_game_length=4)",  # two words of actions
        "blackjack",  # chance can end it before any decision
        "pig(winscore=6)",  # an observation
        "liars_dice_ir",
        Dice,
        Listed,
        Shaped,
        Counting,
    ],
)
def test_a_batch_is_its_states_one_by_one(source):
    if isinstance(source, str):
        rules = OpenSpielRules(pyspiel.load_game(source))
    else:
        (rules := PlainRules(source)).measure_features(rules)
    game, rng = Stepwise(rules), np.random.default_rng(0)
    states = game.start(draws := rng.random(30))
    alone = [settled(rules, rules.root(), draw) for draw in draws]
    episodes, returns = np.arange(30), np.zeros((30, game.players))
    while len(episodes):
        keys, draws = game.keys(states), rng.random(len(states))
        actions = (rng.random((len(keys), game.actions)) + game.legal(keys)).argmax(axis=1)
        for episode, key, action, draw in zip(episodes, keys, actions.tolist(), draws, strict=True):
            if rules.turn(state := alone[episode]) != OVER:
                assert key.tobytes() == simple_key(game, state)
                alone[episode] = settled(rules, rules.after(state, action), draw)
        states, rewards, done = game.step(states, actions, draws)
        returns[episodes] += rewards
        assert done.tolist() == [rules.turn(alone[one]) == OVER for one in episodes]
        episodes, states = episodes[~done], states[~done]
    assert returns.tolist() == [rules.payoffs(state) for state in alone]


def test_features_of_texts_are_the_sums_of_their_words():
    texts = ["", "die 3, bids [4, 'doubt']", "ü\n" * 300]
    for text, features in zip(texts, text_features(texts), strict=True):
        words = enumerate(re.findall(r"\w+|[^\w\s,'\"]", text))
        tokens = [*(f"{place} {word}" for place, word in words), f"={text}"]
        digests = [blake2b(token.encode(), digest_size=64).digest() for token in tokens]
        vectors = [np.frombuffer(one, np.int8).astype(np.float32) / 256 for one in digests]
        expected = np.sum(vectors, axis=0) * np.float32(len(tokens) ** -0.5)
        assert features.tobytes() == expected.tobytes()


@pytest.mark.parametrize(
    ("information", "text"),
    [
        (((1,), [], [1.0, True, None, "a'"]), """((1), (), (1.0, True, None, "a'"))"""),
        (namedtuple("Seen", "die bids")(np.int64(3), np.arange(2)), "(3, (0, 1))"),
        (make_dataclass("Seen", ["cards"])({"b", 10, 9}), "({'b', 10, 9})"),
        ({"b": (1,), "a": 2}, """{"('a', 2)", "('b', (1))"}"""),
        (7, "7"),
    ],
)
def test_information_is_written_as_stored_keys_have_it(information, text):
    seeing = type("Seeing", (Dice,), {"information": lambda _: information})
    assert PlainRules(seeing).information(seeing()) == text
