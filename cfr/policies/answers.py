"""What a policy does with each hand of a range, and how much of that hand is still in it."""

from typing import NamedTuple

import numpy as np

from cfr.policies.policy import Policy
from games.game import Doubles, Mask, PerfectRecall
from games.infoset_tree import sequence_reach, with_ancestors
from games.questions import Question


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
