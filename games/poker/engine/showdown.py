"""Paying a finished hand: side pots, split pots, and the mean over run-outs after an all-in."""

import numpy as np
from numba import int64

from games.common.compiling import kernel
from games.game import Doubles, Indices
from games.poker.engine.betting import Hand, Rules, pot
from games.poker.engine.cards import count, lowest, runouts
from games.poker.engine.hand_rank import hand_rank
from games.poker.engine.icm import icm_after


@kernel
def settle(
    hand: Hand, rules: Rules, deck: Indices, repeats: int, draw: float, ranks: Indices, won: Doubles
) -> None:
    """Put each seat's winnings in `won`. `ranks` is scratch.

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
        if rules.entrants:
            _mean_prizes(hand, rules, boards, ranks, won)
            return
        for board in boards:
            _award(hand, rules, board, ranks, won)
        won /= len(boards)
    else:
        _award(hand, rules, seen | unseen, ranks, won)
    _to_payoffs(hand, rules, won)


@kernel
def heads_up_stakes(hand: Hand, rules: Rules, seat: int) -> tuple[float, float, float]:
    """A showdown pays `share`, plus `stake` for a win or less it for a loss, plus `skew` unless it
    is a tie. A fold pays `share` alone. A hand that is not over counts as checked down.
    """
    half = min(hand.committed[0], hand.committed[1]) + rules.dead_pot / 2
    taken, back = rake(hand, rules), rules.dead_pot / 2 - rules.paid[seat]
    win, tie, loss = back + half - taken, back - taken / 2, back - half
    if rules.entrants:
        win, tie = _prize(rules, seat, win), _prize(rules, seat, tie)
        loss = _prize(rules, seat, loss)
    if count(hand.live) == 1:
        return 0.0, win if hand.live >> seat & 1 else loss, 0.0
    return (win - loss) / 2, tie, (win + loss) / 2 - tie if rules.entrants else 0.0


@kernel
def forfeit(hand: Hand, rules: Rules, seat: int) -> float:
    """Its payoff if it gave the whole pot up now, to the seat that has bet the most of the rest."""
    won, rival = np.zeros(rules.players), -1
    for other in range(rules.players):
        is_in = other != seat and hand.live >> other & 1
        if is_in and (rival < 0 or hand.committed[other] > hand.committed[rival]):
            rival = other
    won[rival] = pot(hand, rules)
    _to_payoffs(hand, rules, won)
    return won[seat]


@kernel
def rake(hand: Hand, rules: Rules) -> float:
    """Of the pot without a bet that nobody called."""
    if rules.no_flop_no_drop and hand.round == 0 and count(hand.live) == 1:
        return 0.0
    most = second = 0
    for seat in range(rules.players):
        most, second = max(most, hand.committed[seat]), max(second, min(most, hand.committed[seat]))
    return min(rules.rake_cap, rules.rake * (pot(hand, rules) - most + second))


@kernel
def _to_payoffs(hand: Hand, rules: Rules, won: Doubles) -> None:
    """From what each seat takes out of the pot. In a tournament, the change in its equity."""
    for seat in range(rules.players):
        won[seat] -= hand.committed[seat] + rules.paid[seat]
    if rules.entrants:
        equity = icm_after(rules.chips[: rules.entrants], won, rules.payouts)
        for seat in range(rules.players):
            won[seat] = equity[seat] - rules.equity[seat]


@kernel
def _prize(rules: Rules, seat: int, chips: float) -> float:
    """Heads-up, the change in its equity if it wins so many."""
    won = np.full(2, rules.dead_pot - rules.paid[0] - rules.paid[1] - chips)
    won[seat] = chips
    return icm_after(rules.chips[: rules.entrants], won, rules.payouts)[seat] - rules.equity[seat]


@kernel
def _mean_prizes(hand: Hand, rules: Rules, boards: Indices, ranks: Indices, won: Doubles) -> None:
    """ICM is slow and not linear, so each distinct outcome is valued once."""
    outcomes, alike = np.zeros((len(boards), rules.players)), np.zeros(len(boards))
    for row, board in enumerate(boards):
        _award(hand, rules, board, ranks, outcomes[row])
        first = seat = 0
        while seat < rules.players:
            is_same = outcomes[first, seat] == outcomes[row, seat]
            first, seat = (first, seat + 1) if is_same else (first + 1, 0)
        alike[first] += 1
    for row in range(len(boards)):
        if alike[row]:
            _to_payoffs(hand, rules, outcomes[row])
            for seat in range(rules.players):
                won[seat] += outcomes[row, seat] * alike[row] / len(boards)


@kernel
def _award(hand: Hand, rules: Rules, board: int, ranks: Indices, won: Doubles) -> None:
    """Add each pot to its best eligible hands, from the main pot up."""
    eligible, paid_up_to, chips = int64(hand.live), 0, 0
    for seat in range(rules.players):
        shown = eligible >> seat & 1 and count(eligible) > 1
        ranks[seat] = hand_rank(hand.hole[seat] | board) if shown else 0
    extra, owed = float(rules.dead_pot), rake(hand, rules) if rules.rake else 0.0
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
        taken = min(owed, rules.rake * (chips + extra))
        each, extra, owed = chips // count(winners), extra - taken, owed - taken
        for seat in range(rules.players):
            won[seat] += (each + extra / count(winners)) * (winners >> seat & 1)
        first = rules.opener
        won[first if winners >> first & 1 else lowest(winners)] += chips - each * count(winners)
        chips, extra = 0, 0.0
