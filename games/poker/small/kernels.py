"""Betting, showdown, keys and features, compiled.

Kernels that call each other stay in this one file, as numba's cache misses edits to any other.
"""

import numpy as np
from numpy.typing import NDArray

from games.common.compiling import njit
from games.game import Floats, Indices, Keys, Mask

Rows = NDArray[np.int32]

FOLD, CALL, RAISE = range(3)

# A table of rules, as the kernels take it. BET has one entry a round.
PLAYERS, ROUNDS, CAP, BET = range(4)

# A state's columns. HISTORY has one column a round, with two bits an action: its number plus one.
# CARDS has one column a seat, and the seats' stakes follow it.
ACTOR, ROUND, BETS, WAITING, FOLDED, LENGTH, TO_MATCH, BOARD, HISTORY = range(9)
CARDS = HISTORY + 2

# Where a key's fields start. The board is its rank plus one, or 0 while it is hidden.
HISTORY_BITS = 24
KEY_CARD, KEY_BOARD, KEY_SEAT, KEY_CAN_FOLD, KEY_CAN_RAISE = 48, 52, 56, 59, 60


@njit(inline="always")
def _open(rows: Rows, row: int, players: int) -> None:
    """Reset the betting to just after the antes, and leave the cards."""
    rows[row, :BOARD] = 0
    rows[row, HISTORY:CARDS] = 0
    rows[row, WAITING] = players
    rows[row, TO_MATCH] = 1
    rows[row, CARDS + players :] = 1


@njit(inline="always")
def _act(rows: Rows, row: int, action: int, rules: Indices) -> bool:
    """Apply an action in place, and tell whether it ends the hand."""
    players, actor, street = rules[PLAYERS], rows[row, ACTOR], rows[row, ROUND]
    rows[row, HISTORY + street] |= (action + 1) << (2 * rows[row, LENGTH])
    rows[row, LENGTH] += 1
    if action == FOLD:
        rows[row, FOLDED] |= 1 << actor
    active = 0
    for seat in range(players):
        active += 1 - ((rows[row, FOLDED] >> seat) & 1)
    if action == RAISE:
        rows[row, BETS] += 1
        rows[row, TO_MATCH] += rules[BET + street]
        rows[row, WAITING] = active
    if action != FOLD:
        rows[row, CARDS + players + actor] = rows[row, TO_MATCH]
    rows[row, WAITING] -= 1

    if active == 1 or (rows[row, WAITING] == 0 and street + 1 == rules[ROUNDS]):
        return True
    if rows[row, WAITING] == 0:
        rows[row, ROUND] += 1
        rows[row, BETS] = rows[row, LENGTH] = 0
        rows[row, WAITING] = active
        actor = players - 1
    while True:
        actor = actor + 1 if actor + 1 < players else 0
        if not (rows[row, FOLDED] >> actor) & 1:
            rows[row, ACTOR] = actor
            return False


@njit(inline="always")
def _strength(rows: Rows, row: int, seat: int) -> int:
    if (rows[row, FOLDED] >> seat) & 1:
        return -1
    card = rows[row, CARDS + seat]
    return card + 16 if card == rows[row, BOARD] else card


@njit(inline="always")
def _settle(rows: Rows, row: int, players: int, rewards: Floats) -> None:
    pot, best, winners = 0, -1, 0
    for seat in range(players):
        pot += rows[row, CARDS + players + seat]
        best = max(best, _strength(rows, row, seat))
    for seat in range(players):
        winners += _strength(rows, row, seat) == best
    for seat in range(players):
        share = pot / winners if _strength(rows, row, seat) == best else 0.0
        rewards[row, seat] = share - rows[row, CARDS + players + seat]


@njit(inline="always")
def _key(rows: Rows, row: int, rules: Indices) -> np.uint64:
    actor = rows[row, ACTOR]
    board = rows[row, BOARD] + 1 if rows[row, ROUND] else 0
    facing_bet = rows[row, CARDS + rules[PLAYERS] + actor] < rows[row, TO_MATCH]
    return np.uint64(
        np.int64(rows[row, HISTORY])
        | np.int64(rows[row, HISTORY + 1]) << HISTORY_BITS
        | np.int64(rows[row, CARDS + actor]) << KEY_CARD
        | np.int64(board) << KEY_BOARD
        | np.int64(actor) << KEY_SEAT
        | np.int64(facing_bet) << KEY_CAN_FOLD
        | np.int64(rows[row, BETS] < rules[CAP]) << KEY_CAN_RAISE
    )


@njit(cache=True)
def deal(cards: Indices, boards: Indices) -> Rows:
    """Opening states from [N, P] private ranks and [N] board ranks (-1 for no board)."""
    count, players = cards.shape
    rows = np.zeros((count, CARDS + 2 * players), np.int32)
    for row in range(count):
        _open(rows, row, players)
        rows[row, BOARD] = boards[row]
        for seat in range(players):
            rows[row, CARDS + seat] = cards[row, seat]
    return rows


@njit(cache=True, error_model="numpy")
def step(states: Rows, actions: Indices, rules: Indices) -> tuple[Rows, Floats, Mask]:
    rows = states.copy()
    rewards = np.zeros((len(rows), rules[PLAYERS]), np.float32)
    done = np.zeros(len(rows), np.bool_)
    for row in range(len(rows)):
        if _act(rows, row, actions[row], rules):
            done[row] = True
            _settle(rows, row, rules[PLAYERS], rewards)
    return rows, rewards, done


@njit(cache=True)
def keys(rows: Rows, rules: Indices) -> Keys:
    result = np.empty((len(rows), 1), np.uint64)
    for row in range(len(rows)):
        result[row, 0] = _key(rows, row, rules)
    return result


@njit(cache=True)
def legal(keys: Keys) -> Mask:
    mask = np.ones((len(keys), 3), np.bool_)
    for row in range(len(keys)):
        key = np.int64(keys[row, 0])
        mask[row, FOLD] = (key >> KEY_CAN_FOLD) & 1
        mask[row, RAISE] = (key >> KEY_CAN_RAISE) & 1
    return mask


@njit(cache=True)
def previous(keys: Keys, rules: Indices) -> tuple[Keys, Indices]:
    """Replay each key's betting, and note the last time that its seat acted."""
    earlier = keys.copy()
    actions = np.full(len(keys), -1, np.int64)
    replay = np.zeros((1, CARDS + 2 * rules[PLAYERS]), np.int32)
    for row in range(len(keys)):
        key = np.int64(keys[row, 0])
        seat = (key >> KEY_SEAT) & 7
        _open(replay, 0, rules[PLAYERS])
        replay[0, CARDS + seat] = (key >> KEY_CARD) & 15
        replay[0, BOARD] = ((key >> KEY_BOARD) & 15) - 1
        for shift in range(0, 2 * HISTORY_BITS, 2):
            action = ((key >> shift) & 3) - 1
            if action >= 0:
                if replay[0, ACTOR] == seat:
                    earlier[row, 0] = _key(replay, 0, rules)
                    actions[row] = action
                _act(replay, 0, action, rules)
    return earlier, actions


@njit(cache=True)
def features(keys: Keys, ranks: int, rounds: int, round_length: int) -> Floats:
    """Per round, its card (one-hot, and its height) and the betting; last, whether we pair.

    Stored networks depend on this layout.
    """
    block = ranks + 1 + 2 * round_length
    result = np.zeros((len(keys), rounds * block + 1), np.float32)
    for row in range(len(keys)):
        key = np.int64(keys[row, 0])
        card, board = (key >> KEY_CARD) & 15, ((key >> KEY_BOARD) & 15) - 1
        for street in range(1 if board < 0 else 2):
            rank = board if street else card
            start = street * block
            result[row, start + rank] = 1
            result[row, start + ranks] = 2 * rank / (ranks - 1) - 1
            for slot in range(round_length):
                action = ((key >> (street * HISTORY_BITS + 2 * slot)) & 3) - 1
                if action >= 0:
                    result[row, start + ranks + 1 + 2 * slot] = action != RAISE
                    result[row, start + ranks + 2 + 2 * slot] = action != CALL
        result[row, -1] = card == board
    return result
