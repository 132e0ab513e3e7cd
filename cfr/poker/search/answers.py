"""What any poker player does with each hand of a range, by search, translation or its own keys."""

from typing import NamedTuple

import numpy as np

from cfr.poker.range_policy import by_ranges
from cfr.poker.real_player import RealPlayer
from cfr.poker.search.searcher import Searcher
from cfr.policies.policy import Policy
from games.capabilities import PerfectRecall
from games.game import Doubles, Mask
from games.poker.notation.notes import stack_notes
from games.poker.notation.spots import Situation
from games.poker.questions import Question
from games.poker.table import PokerTable
from games.tree import sequence_reach, with_ancestors

_SOLVED = "This round was solved with the real chips, from the ranges of the player's own strategy."


class RangeAnswer(NamedTuple):
    legal: Mask  # [A]
    overall: Doubles  # [A] over the hands that get here
    by_hand: Doubles  # [H, A]
    reach: Doubles  # [H] the chance that the player's own earlier actions lead here


def answer(policy: Policy, question: Question) -> RangeAnswer:
    assert isinstance(policy.game, PerfectRecall)
    infosets, rows = with_ancestors(policy.game, question.keys)
    table = policy.along(infosets)
    reach = sequence_reach(infosets.parent, np.ascontiguousarray(table))[infosets.parent[rows]]
    if question.offered:
        legal, actions = question.offered
        played = np.einsum("na,nab->nb", table[rows], np.eye(len(legal))[actions])
    else:
        legal, played = np.asarray(policy.game.legal(question.keys).any(axis=0)), table[rows]
    return by_hands(question, legal, played, reach)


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


def answer_at_table(
    policy: Policy, situation: Situation, translator: RealPlayer | None = None
) -> tuple[RangeAnswer, list[str]]:
    """With the notes that say what it rests on.

    A `translator` of the policy is quicker for a whole range, as it remembers earlier decisions.
    """
    real, question = situation.real, situation.question
    if translator and not isinstance(policy, Searcher):
        return _of_player(by_ranges(policy).game, translator, situation), question.notes
    if not isinstance(policy, Searcher):
        return answer(policy, question), question.notes
    if not policy.searches(real):
        crowded = "Three or more began this round, so the network answers, without a search."
        notes = question.notes + [crowded] * (real.round >= policy.search_round)
        return answer(policy.network, question), notes
    game = policy.game
    return _of_player(game, policy, situation), [*stack_notes(game.rules, real), _SOLVED]


def _of_player(game: PokerTable, player: RealPlayer, situation: Situation) -> RangeAnswer:
    real, board, holdings, question = situation
    columns = np.searchsorted(game.ranges[real.seat].holdings, holdings)
    played = player.strategy(real, board)[:, columns].T.astype(np.float64)
    reach = player.reach(real, real.seat, board)[columns].astype(np.float64)
    return by_hands(question, np.isin(range(game.actions), list(real.offers)), played, reach)
