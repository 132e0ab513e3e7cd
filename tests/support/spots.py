"""Spot files, and a best response to a solved one that shares no code with the solver."""

from functools import cache
from itertools import product

import numpy as np
import yaml
from pokerkit import StandardHighHand

from tests.support.files import ROOT

SPOTS = ROOT / "experiments" / "spots"
DECK = [rank + suit for rank, suit in product("23456789TJQKA", "shdc")]


def spot_file(folder, like="river", **changes):
    """One of the benchmark's spots, with some keys changed or, by None, left out."""
    keys = yaml.safe_load((SPOTS / f"{like}.yaml").read_text()) | changes
    path = folder / "spot.yaml"
    path.write_text(yaml.safe_dump({key: one for key, one in keys.items() if one is not None}))
    return str(path)


@cache
def _best_hand(hand, board):
    return StandardHighHand.from_game_or_none(hand, board).entry.index


class PlainBestResponse:
    """With its own betting rules, PokerKit's showdowns, and a matrix over the pairs of hands.

    It asks the policy by text. There is one bet size, and one raise size, which is a multiple.
    """

    def __init__(self, policy, board, pot, stack, ranges, bet, multiple, rake=0, rake_cap=np.inf):
        self.policy, self.board, self.pot, self.stack = policy, board, pot, stack
        self.hands = [list(own) for own in ranges]
        self.weights = np.outer(*(list(own.values()) for own in ranges)) * [
            [not {own[:2], own[2:]} & {other[:2], other[2:]} for other in ranges[1]]
            for own in ranges[0]
        ]
        self.bet, self.multiple, self.rake, self.rake_cap = bet, multiple, rake, rake_cap
        self._played = cache(self._played)

    def ev(self, seat, responds):
        reach = self.weights / self.weights.sum()
        return self._act(seat, responds, reach, self.board, [], 0, [0, 0], 0, False).sum()

    def _act(self, hero, responds, reach, board, moves, earlier, bets, seat, was_checked):
        """By the hero's hand, its winnings summed over `reach`."""
        ask, level = (hero, responds), max(bets)
        options = {}
        if level:
            paid = earlier + min(bets)
            won = (seat != hero) * self._prize(paid) - paid
            options["fold"] = lambda reach: reach.sum(axis=1 - hero) * won
        if level or was_checked:
            options["call"] = lambda reach: self._deal(
                *ask, reach, board, [*moves, "call"], earlier + level
            )
        else:
            options["call"] = lambda reach: self._act(
                *ask, reach, board, [*moves, "check"], earlier, bets, 1, True
            )
        if earlier + level < self.stack:
            name = f"raise_{self.multiple}x" if level else f"raise_{self.bet}"
            wanted = self.multiple * level or self.bet * (self.pot + 2 * earlier)
            raised = list(bets)
            raised[seat] = min(int(wanted + 0.5), self.stack - earlier)
            after = [*moves, f"raise {raised[seat]} chips"]
            options[name] = lambda reach: self._act(
                *ask, reach, board, after, earlier, raised, 1 - seat, False
            )
        if seat == hero and responds:
            return np.max([follow(reach) for follow in options.values()], axis=0)
        played = self._played(seat, board, " ".join(moves))
        names = self.policy.game.action_names
        assert played[:, [name not in options for name in names]].sum() == 0
        return sum(
            follow(reach * np.expand_dims(played[:, names.index(name)], 1 - seat))
            for name, follow in options.items()
        )

    def _deal(self, hero, responds, reach, board, moves, paid):
        if len(board) == 10:
            first, second = (
                np.array([_best_hand(one, board) if self._fits(one, board) else 0 for one in own])
                for own in self.hands
            )
            share = (1 + (1 - 2 * hero) * np.sign(first[:, None] - second)) / 2
            return (reach * (share * self._prize(paid) - paid)).sum(axis=1 - hero)
        total, cards = 0, [card for card in DECK if card not in board]
        for card in cards:
            fits = np.outer(*([card not in one for one in own] for own in self.hands))
            later = hero, responds, reach * fits / (len(cards) - 4), board + card, moves, paid
            total += (
                self._deal(*later) if paid == self.stack else self._act(*later, [0, 0], 0, False)
            )
        return total

    def _played(self, seat, board, moves):
        fits = [self._fits(hand, board) for hand in self.hands[seat]]
        spots = [f"{hand} {board} {moves}" for hand in np.array(self.hands[seat])[fits]]
        played = np.zeros((len(fits), self.policy.game.actions))
        played[fits] = self.policy.probabilities(spots)
        return played

    def _prize(self, paid):
        pot = self.pot + 2 * paid
        return pot - min(self.rake * pot, self.rake_cap)

    def _fits(self, hand, board):
        return hand[:2] not in board and hand[2:] not in board
