"""The evaluators by the name of their method. To add one, subclass `Evaluator` and list it here."""

EVALUATORS = {
    "exact": "cfr.evaluators.exact:ExactBestResponse",
    "lbr": "cfr.evaluators.local_best_response:LocalBestResponse",
    "subgame": "cfr.evaluators.subgame:SubgameBound",
    "learned": "cfr.evaluators.learned_response:LearnedResponse",
    "match": "cfr.evaluators.match:BotMatch",
}
