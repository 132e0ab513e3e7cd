"""What any poker player does with each hand of a range, by search, translation or its own keys."""

from typing import NamedTuple

import numpy as np

from cfr.poker.real_player import with_calls
from cfr.poker.search.searcher import at_table
from cfr.poker.sure_calls import with_sure_calls
from cfr.policies.policy import Policy
from games.capabilities import PerfectRecall
from games.game import Doubles, Mask
from games.poker.notation.notes import stack_notes
from games.poker.notation.spots import Situation
from games.poker.questions import Question
from games.tree import sequence_reach, with_ancestors

_SOLVED = "This round was solved with the real chips, from the ranges of the player's own strategy."
_BY_NETWORKS = f"{_SOLVED} Value networks stood for the later rounds."
_RARE_MOVE = (
    "The opponent's move is one that the solve hardly makes, so its range is a guess, and so are"
    " any values. The answer is meant to keep that move from paying."
)
_CROWDED = "Three or more began this round, so the network answers, without a search."


class RangeAnswer(NamedTuple):
    legal: Mask  # [A]
    overall: Doubles  # [A] over the hands that get here
    by_hand: Doubles  # [H, A]
    reach: Doubles  # [H] the chance that the player's own earlier actions lead here


def answer(policy: Policy, question: Question) -> RangeAnswer:
    return by_hands(question, *_by_keys(policy, question))


def _by_keys(policy: Policy, question: Question) -> tuple[Mask, Doubles, Doubles]:
    assert isinstance(policy.game, PerfectRecall)
    infosets, rows = with_ancestors(policy.game, question.keys)
    table = policy.along(infosets)
    reach = sequence_reach(infosets.parent, np.ascontiguousarray(table))[infosets.parent[rows]]
    if not question.offered:
        return np.asarray(policy.game.legal(question.keys).any(axis=0)), table[rows], reach
    legal, actions = question.offered
    return legal, np.einsum("na,nab->nb", table[rows], np.eye(len(legal))[actions]), reach


def by_hands(question: Question, legal: Mask, played: Doubles, reach: Doubles) -> RangeAnswer:
    """From the strategy and the own reach at each of its information sets."""
    dealt = np.eye(len(question.hands))[question.hand].T * question.weights  # [H, N]
    arrived = dealt * reach
    by_hand = np.where(arrived.any(axis=1, keepdims=True), arrived, dealt) @ played
    overall = (arrived if arrived.any() else dealt).sum(axis=0) @ played
    return RangeAnswer(
        legal,
        overall / overall.sum(),
        by_hand / by_hand.sum(axis=1, keepdims=True),
        arrived.sum(axis=1) / dealt.sum(axis=1),
    )


def answer_at_table(policy: Policy, situation: Situation) -> tuple[RangeAnswer, list[str]]:
    """With the notes that say what it rests on."""
    player, (real, board, holdings, question, just_calls) = at_table(policy), situation
    game, notes = player.game, question.notes
    if player.searches(real):
        has_trained_start = not player.searches(real.start_of(0))
        notes = stack_notes(game.rules, real) * has_trained_start
        notes += [_RARE_MOVE] * player.faces_a_rare_move(real, board)
        notes.append(_BY_NETWORKS if player.forecasts(real) else _SOLVED)
    elif player.first_searched in range(real.round + 1):
        notes = [*notes, _CROWDED]
    # A few hands are quicker by their keys, and a range by ranges, which remember earlier moves.
    if player.searches(real) or len(set(holdings.tolist())) > 1:
        columns = np.searchsorted(game.ranges[real.seat].holdings, holdings)
        played = player.strategy(real, board)[:, columns]
        reach = player.reach(real, real.seat, board)[columns].astype(np.float64)
        legal = np.isin(range(game.actions), list(real.offers))
    else:
        legal, by_key, reach = _by_keys(player.network, question)
        played = with_calls(by_key.T.astype(np.float32), just_calls)
        if not player.is_locked(real):
            played = with_sure_calls(played, real, board, holdings, game.deck)
    return by_hands(question, legal, played.T.astype(np.float64), reach), notes
