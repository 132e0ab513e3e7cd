"""Any poker player's answer at a real table, by search or by translation."""

import numpy as np

from cfr.policies.answers import RangeAnswer, answer, by_hands
from cfr.policies.policy import Policy
from cfr.real.player import RealPlayer
from cfr.search.searcher import Searcher
from games.poker.table import PokerTable
from games.poker.text.notes import stack_notes
from games.poker.text.spots import Situation


def answer_at_table(
    policy: Policy, situation: Situation, translator: RealPlayer | None = None
) -> tuple[RangeAnswer, list[str]]:
    """With the notes that say what it rests on.

    A `translator` of the policy is quicker for a whole range, as it remembers earlier decisions.
    """
    real, question = situation.real, situation.question
    if translator and not isinstance(policy, Searcher):
        return _by_ranges(policy, translator, situation), question.notes
    if not isinstance(policy, Searcher):
        return answer(policy, question), question.notes
    if not policy.searches(real):
        crowded = "Three or more began this round, so the network answers, without a search."
        notes = question.notes + [crowded] * (real.round >= policy.search_round)
        return answer(policy.network, question), notes
    note = (
        "This round was solved with the real chips, from the ranges of the player's own strategy."
    )
    return _by_ranges(policy, policy, situation), [*stack_notes(policy.game.rules, real), note]


def _by_ranges(policy: Policy, player: RealPlayer, situation: Situation) -> RangeAnswer:
    (real, board, holdings, question), game = situation, policy.game
    assert isinstance(game, PokerTable)
    columns = np.searchsorted(game.ranges[real.seat].holdings, holdings)
    played = player.strategy(real, board)[:, columns].T.astype(np.float64)
    reach = player.reach(real, real.seat, board)[columns].astype(np.float64)
    return by_hands(question, np.isin(range(game.actions), list(real.offers)), played, reach)
