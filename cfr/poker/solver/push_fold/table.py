"""A solution as a table by the game's keys, and how it answers the calls that it never makes."""

from typing import TypeGuard

import numpy as np

from cfr.poker.solver.push_fold.sampling import PushFoldTree, choices, kind_of
from cfr.policies.table import TablePolicy
from games.game import Doubles, Game, Keys
from games.keys import group_keys
from games.poker.engine.betting import CALL, FOLD, FOLDS, decision_after
from games.poker.engine.infosets import CARD_BITS, history_of, without_cards
from games.poker.game import Poker
from games.poker.real.hand import RealHand
from games.poker.table import signed


def is_all_in_or_fold(game: Game) -> TypeGuard[Poker]:
    return isinstance(game, Poker) and game.parameters.is_all_in_or_fold


def as_table(game: Poker, tree: PushFoldTree, goes_in: Doubles) -> tuple[Keys, Doubles]:
    kinds, firsts = np.unique(list(map(kind_of, game.holdings.tolist())), return_index=True)
    keys, strategy = [], []
    for node in filter(tree.has_move, range(1, tree.size)):
        real = tree.hands[node]
        hands = decision_after(game.rules, _actions(real)).repeat(len(kinds))
        hands["hole"][:, real.seat] = game.holdings[firsts]
        keys.append(game.keys(hands))
        strategy.append(_by_action(game, real, goes_in[node, kinds]))
    return np.concatenate(keys), np.concatenate(strategy)


def off_the_table(policy: TablePolicy, keys: Keys) -> Doubles | None:
    """After a call that left chips behind, which counts as all-in. Who is in then only calls."""
    if not is_all_in_or_fold(game := policy.game):
        return None
    start, strategy = RealHand.start(game.rules), np.zeros((len(keys), game.actions))
    lines = group_keys(without_cards(keys))
    for line, key in enumerate(signed(lines.keys)):
        real, rows = start.after_actions(history_of(key)), lines.of_row == line
        if len(real.moves) >= game.players or real.round:
            strategy[rows, CALL] = 1
            continue
        alike = start
        for total in real.moves:
            alike = alike.after(choices(alike)[total != FOLDS])
        if alike == real:
            return None
        asked = game.decision_key(_actions(alike)).repeat(rows.sum(), axis=0)
        asked[:, 0] |= keys[rows, 0] & np.uint64(CARD_BITS)
        strategy[rows] = _by_action(game, real, 1 - policy.at_keys(asked)[:, FOLD])
    return strategy


def _actions(real: RealHand) -> list[int]:
    return [before.action_of(total) or FOLD for before, total in real.played]


def _by_action(game: Poker, real: RealHand, goes_in: Doubles) -> Doubles:
    strategy = np.zeros((len(goes_in), game.actions))
    for total, chances in zip(choices(real), (1 - goes_in, goes_in), strict=True):
        strategy[:, real.action_of(total)] += chances
    return strategy
