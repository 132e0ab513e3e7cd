"""Exact evaluation, by whichever way reaches the game."""

from cfr.best_response import Exploitability, exploitability
from cfr.parallel import Workshop
from cfr.policy import Policy
from cfr.range_best_response import RangeBestResponse
from games.game import Game
from games.poker.game import Poker
from games.tree import CannotEnumerateError, Tree, build_tree


class TreeBestResponse:
    def __init__(self, game: Game) -> None:
        self.tree: Tree = build_tree(game)

    def exploitability(self, policy: Policy, workshop: Workshop) -> Exploitability:
        return exploitability(self.tree, policy.on_tree(self.tree), policy.game.unit.per_payoff)


def exact_evaluator(game: Game) -> TreeBestResponse | RangeBestResponse:
    """Raises `CannotEnumerateError` at once for a game that is too large."""
    try:
        return TreeBestResponse(game)
    except CannotEnumerateError:
        if not isinstance(game, Poker):
            raise
    return RangeBestResponse(game)
