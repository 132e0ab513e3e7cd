"""Dealing and stepping batches of hands."""

import numpy as np

from games.common.compiling import kernel
from games.game import Doubles, Floats, Indices, Mask, States
from games.poker.engine.betting import HAND, Hand, Rules, act, legal_actions, post_blinds
from games.poker.engine.cards import add_cards
from games.poker.engine.showdown import settle


@kernel
def deal(draws: Doubles, rules: Rules, deck: Indices, holdings: Indices) -> Hand:
    """A draw picks the first seat's cards, so that it can be stratified, and seeds the rest."""
    hands = np.zeros(len(draws), HAND)
    for row, draw in enumerate(draws):
        hand, seed = hands[row], int(draw * 2.0**53)
        used = hand.hole[0] = holdings[min(int(draw * len(holdings)), len(holdings) - 1)]
        for seat in range(1, rules.players):
            hand.hole[seat], seed = add_cards(0, rules.hole_cards, deck, used, seed)
            used |= hand.hole[seat]
        _begin(hand, rules, deck, used, seed)
    return hands


@kernel
def deal_boards_to(holes: Indices, draws: Doubles, rules: Rules, deck: Indices) -> Hand:
    """Heads-up hands whose hole cards, [N, 2], are already chosen."""
    hands = np.zeros(len(draws), HAND)
    for row, draw in enumerate(draws):
        hand = hands[row]
        hand.hole[0], hand.hole[1] = holes[row, 0], holes[row, 1]
        _begin(hand, rules, deck, holes[row, 0] | holes[row, 1], int(draw * 2.0**53))
    return hands


@kernel
def _begin(hand: Hand, rules: Rules, deck: Indices, used: int, seed: int) -> None:
    hand.board[0] = rules.first_board
    for index in range(1, rules.rounds):
        used |= hand.board[index - 1]
        hand.board[index], seed = add_cards(0, rules.board_cards[index], deck, used, seed)
    post_blinds(hand, rules)
    hand.legal = legal_actions(hand, rules)


@kernel
def step(
    hands: Hand, actions: Indices, draws: Doubles, rules: Rules, deck: Indices, runouts: int
) -> tuple[Floats, Mask]:
    """Changes `hands`. Returns the rewards, and which hands are over."""
    rewards = np.zeros((len(hands), rules.players), np.float32)
    done = np.empty(len(hands), np.bool_)
    ranks, won = np.empty(rules.players, np.int64), np.empty(rules.players)
    for row in range(len(hands)):
        hand = hands[row]
        act(hand, rules, actions[row])
        hand.legal = legal_actions(hand, rules)
        done[row] = not hand.pending
        if done[row]:
            settle(hand, rules, deck, runouts, draws[row], ranks, won)
            for seat in range(rules.players):
                rewards[row, seat] = won[seat]
    return rewards, done


def as_hands(states: States) -> Hand:
    return np.ascontiguousarray(states).view(HAND).ravel()


def as_rows(hands: Hand) -> States:
    return hands.view(np.int32).reshape(-1, HAND.itemsize // 4)
