"""Paying a finished hand: side pots, split pots, and the mean over run-outs after an all-in."""

from numba import int64

from games.compiling import kernel
from games.game import Doubles, Indices
from games.poker.engine.betting import Hand, Rules, pot
from games.poker.engine.cards import count, lowest, runouts
from games.poker.engine.hand_rank import hand_rank


@kernel
def settle(
    hand: Hand, rules: Rules, deck: Indices, repeats: int, draw: float, ranks: Indices, won: Doubles
) -> None:
    """Put each seat's winnings in `won`, as if all had paid for a dead pot. `ranks` is scratch.

    With `repeats`, the board cards that no bet has seen are dealt again so many times.
    """
    won[:] = 0
    seen = unseen = 0
    for index in range(rules.rounds):
        if index <= hand.round:
            seen |= hand.board[index]
        else:
            unseen |= hand.board[index]
    if repeats and unseen and count(hand.live) > 1:
        used = seen | hand.hole.sum()
        boards = runouts(seen, used, count(unseen), deck, repeats, int(draw * 2.0**53))
        for board in boards:
            _award(hand, rules, board, ranks, won)
        won /= len(boards)
    else:
        _award(hand, rules, seen | unseen, ranks, won)
    for seat in range(rules.players):
        won[seat] -= hand.committed[seat] + rules.dead_pot / rules.players


@kernel
def rake(hand: Hand, rules: Rules) -> float:
    """Of the pot without a bet that nobody called."""
    most = second = 0
    for seat in range(rules.players):
        most, second = max(most, hand.committed[seat]), max(second, min(most, hand.committed[seat]))
    return min(rules.rake_cap, rules.rake * (pot(hand, rules) - most + second))


@kernel
def _award(hand: Hand, rules: Rules, board: int, ranks: Indices, won: Doubles) -> None:
    """Add each pot to its best eligible hands, from the main pot up."""
    eligible, paid_up_to, chips = int64(hand.live), 0, 0
    for seat in range(rules.players):
        shown = eligible >> seat & 1 and count(eligible) > 1
        ranks[seat] = hand_rank(hand.hole[seat] | board) if shown else 0
    extra = rules.dead_pot - rake(hand, rules) if rules.dead_pot or rules.rake else 0.0
    while eligible:
        top, best, winners = int64(hand.level), -1, 0
        for seat in range(rules.players):
            if eligible >> seat & 1:
                top = min(top, hand.committed[seat])
                if ranks[seat] > best:
                    best, winners = ranks[seat], 0
                winners |= (ranks[seat] == best) << seat
        for seat in range(rules.players):
            chips += max(0, min(hand.committed[seat], top) - paid_up_to)
            if hand.committed[seat] <= top:
                eligible &= ~(1 << seat)
        paid_up_to = top
        if eligible & winners == winners:  # they win the next pot too, and split both as one
            continue
        each = chips // count(winners)
        for seat in range(rules.players):
            won[seat] += (each + extra / count(winners)) * (winners >> seat & 1)
        first = rules.opener
        won[first if winners >> first & 1 else lowest(winners)] += chips - each * count(winners)
        chips, extra = 0, 0.0
