"""Random rules for the rest of a hand: the sizes on each seat's menus, and the rake."""

import math

import numpy as np
from numpy.random import Generator

from cfr.poker.values.stakes import LEAST_SIZE, MOST_BETS, MOST_DEPTH, MOST_RAKE, MOST_SIZE
from games.poker.engine.betting import DONKS, RULES, Rules
from games.poker.parameters import MAX_ROUNDS

POT = 1000
_CARDS = (0, 3, 1, 1)  # dealt before each round
_BETS, _RAISES, _MULTIPLES = 8, 2, 2  # different sizes at one table


def round_on(board: int) -> int:
    return max(0, board.bit_count() - 2)


def draw_depth(rng: Generator, usual: float = 1) -> float:
    """In pots. Most are those of real play, which is so many times deeper before the flop."""
    least, most = (0.7 * usual, 25 * usual) if rng.random() < 0.8 else (0.1, 1.3 * MOST_DEPTH)
    return float(np.exp(rng.uniform(math.log(least), math.log(most))))


def draw_rules(board: int, depth: float, rng: Generator) -> Rules:
    """From the start of the board's round, with so many pots behind."""
    rules: Rules = np.zeros(1, RULES)[0]
    first = round_on(board)
    rules["players"], rules["hole_cards"], rules["rounds"] = 2, 2, MAX_ROUNDS - first
    rules["board_cards"][1 : MAX_ROUNDS - first] = _CARDS[first + 1 :]
    rules["first_board"], rules["stacks"] = board, max(1, round(depth * POT))
    rules["least_bet"], rules["limp"], rules["cap"] = 1, True, MOST_BETS
    rules["all_in"] = rng.random() < 0.25
    if board:
        rules["dead_pot"], rules["paid"][:2] = POT, POT / 2
    else:
        rules["posted"][:2], rules["least_bet"], rules["opener"] = (POT // 4, POT // 2), POT // 2, 1
        rules["stacks"] += POT // 2
        rules["cap"] += 1  # the big blind counts
    if rng.random() < 0.2:
        rules["rake"] = min(MOST_RAKE, rng.lognormal(math.log(0.055), 0.7))
        capped = rules["rake"] * POT * np.exp(rng.uniform(0, 3))
        rules["rake_cap"] = capped if rng.random() < 0.7 else math.inf

    bets = rng.lognormal(math.log(0.65), 0.6, _BETS).clip(LEAST_SIZE, MOST_SIZE)
    raises = rng.lognormal(math.log(0.7), 0.4, _RAISES)
    rules["size"] = [*bets, *raises, *rng.uniform(2, 4, _MULTIPLES)]
    rules["sizes"], rules["fractions"] = _BETS + _RAISES + _MULTIPLES, _BETS + _RAISES
    menus = None
    for round_ in range(MAX_ROUNDS - first):
        menus = menus if menus and rng.random() < 0.4 else _menus(rng)
        rules["offered"][round_, :2, :DONKS] = menus
    if not board:  # every bet is then a raise
        rules["offered"][0, :2, 1] = [1 << _BETS + place for place in rng.integers(_RAISES, size=2)]
    return rules


def _menus(rng: Generator) -> list[tuple[int, int]]:
    """By seat, to bet and to raise. Mostly both seats have the same."""
    if rng.random() < 0.7:
        return [_menu(0.03, rng)] * 2
    return [_menu(0.25, rng), _menu(0.08, rng)]


def _menu(no_bet: float, rng: Generator) -> tuple[int, int]:
    count = 0 if rng.random() < no_bet else 1 + (rng.random() < 0.4)
    bets = sum(1 << place for place in rng.permutation(_BETS)[:count].tolist())
    return bets, (rng.random() < 0.7) << _BETS + int(rng.integers(_RAISES + _MULTIPLES))
