"""What the EvalMaster measures of value networks, on spots that no Learner sees."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import torch

from cfr.algorithms.settings import AlgorithmSettings, ValueSettings
from cfr.networks.spec import SavedNetwork, Weights
from cfr.poker.solver.locked import locked_loss
from cfr.poker.solver.range_table import RangeTable
from cfr.poker.values.networks import Stage
from cfr.poker.values.rounds import one_round, solve_round
from cfr.poker.values.training.memory import as_batch
from cfr.poker.values.training.model import mean_errors
from cfr.poker.values.training.ranges import draw_ranges, thin_ranges
from cfr.poker.values.training.spots import Rows
from cfr.poker.values.training.tables import draw_rules
from cfr.poker.values.training.targets import SpotMaker
from cfr.solvers.iterations import Limits
from games.common.errors import UsageError
from games.game import Game
from games.poker.game import Poker
from games.poker.parameters import Holdem
from games.poker.spot.game import FromBoard

_LEAST_CARDS = 16
_LIMITS = Limits(iterations=100)
# By name: the cards on the board, the hands a seat, the most nodes, and held-out turns for each.
_LOCKED = {"turns": (4, 64, 120, 16), "flops": (3, 32, 150, 64)}


class ValueJudge:
    unit = "% of the pot"

    def __init__(self, game: Game, settings: AlgorithmSettings) -> None:
        """It is quick to make, and refuses a game that the networks are not for."""
        read = {"ranks", "suits", "encoder"}
        usual = Holdem().model_dump(exclude=read)
        if not isinstance(game, Poker) or game.parameters.model_dump(exclude=read) != usual:
            raise UsageError(
                "value networks are trained for all stacks, sizes and rakes of heads-up hold'em at"
                " once. Their game must be holdem, in which only ranks and suits may change"
            )
        if len(game.deck) < _LEAST_CARDS:
            raise UsageError(f"value networks need a deck of {_LEAST_CARDS} cards or more")
        assert isinstance(settings.algorithm, ValueSettings)
        self._deck, self._own = game.deck, settings.algorithm

    def scores(self, network: SavedNetwork) -> Iterator[tuple[str, str, float]]:
        """A measure, what it was taken on, and its value."""
        self._weights = {name: layer.astype(np.float32) for name, layer in network.weights.items()}
        for stage, rows in self._held_out.items():
            layers = {name: torch.tensor(one[stage, None]) for name, one in self._weights.items()}
            errors = mean_errors(layers, as_batch(torch.tensor(rows[None])))
            yield "error", stage.label, float(errors.mean())
        for name, (cards, hands, nodes, spacing) in _LOCKED.items():
            rng = np.random.default_rng(cards)
            games = [
                self._spot(cards, hands, nodes, rng)
                for _ in range(self._own.held_out // spacing or 1)
            ]
            yield "locked_loss", name, float(np.mean([_loss(one, self._weights) for one in games]))

    @cached_property
    def _held_out(self) -> dict[Stage, Rows]:
        """The same in every run, and solved exactly."""
        maker = SpotMaker(self._deck, self._own.hands, self._weights, np.random.default_rng(0))
        made = [maker.from_nothing().rows for _ in range(self._own.held_out)]
        by_stage = {stage: np.concatenate([rows[stage] for rows in made]) for stage in made[0]}
        return {stage: rows for stage, rows in by_stage.items() if len(rows)}

    def _spot(self, cards: int, hands: int, nodes: int, rng: np.random.Generator) -> FromBoard:
        while True:
            board = int((1 << rng.permutation(self._deck)[:cards]).sum())
            ranges = thin_ranges(board, draw_ranges(self._deck, board, 0.3, rng), hands, rng)
            game = FromBoard(draw_rules(board, rng.uniform(1, 6), rng), self._deck, ranges)
            if nodes / 3 < len(game.tree.round) <= nodes:
                return game


def _loss(game: FromBoard, weights: Weights) -> float:
    solved = solve_round(game, one_round(game), weights, _LIMITS)
    return locked_loss(game, RangeTable(game, "", 0, solved.finish()), _LIMITS).percent
