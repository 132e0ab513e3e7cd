"""Any poker player's answer at a real table, by search or by translation."""

import numpy as np

from cfr.policies.answers import RangeAnswer, answer, by_hands
from cfr.policies.policy import Policy
from cfr.search.searcher import Searcher
from games.poker.text.notes import stack_notes
from games.poker.text.spots import Situation


def answer_at_table(policy: Policy, situation: Situation) -> tuple[RangeAnswer, list[str]]:
    """With the notes that say what it rests on."""
    real, board, holdings, question = situation
    if not isinstance(policy, Searcher):
        return answer(policy, question), question.notes
    if not policy.searches(real):
        crowded = "Three or more began this round, so the network answers, without a search."
        notes = question.notes + [crowded] * (real.round >= policy.search_round)
        return answer(policy.network, question), notes
    columns = np.searchsorted(policy.game.holdings, holdings)
    played = policy.strategy(real, board)[:, columns].T.astype(np.float64)
    reach = policy.reach(real, real.seat, board)[columns].astype(np.float64)
    legal = np.isin(range(policy.game.actions), list(real.offers))
    note = (
        "This round was solved with the real chips, from the ranges of the player's own strategy."
    )
    return by_hands(question, legal, played, reach), [*stack_notes(policy.game.rules, real), note]
