"""A policy as a table of all information sets."""

from cfr.policies.policy import Policy
from games.capabilities import Markov
from games.common.errors import UsageError
from games.game import Doubles, Game, InfosetTree, Keys
from games.keys import KeyIndex
from games.registry import for_family
from games.tree import CannotEnumerateError, build_graph, build_tree

_TABULATED_NODES = 2_000_000
_OFF_THE_TABLE = {"poker": "cfr.poker.solver.push_fold.table:off_the_table"}  # or else None


class TablePolicy(Policy):
    def __init__(
        self, game: Game, name: str, iteration: int | None, keys: Keys, strategy: Doubles
    ) -> None:
        super().__init__(game, name, iteration)
        self.keys, self.strategy = keys, strategy
        self._index = KeyIndex(keys)

    def at_keys(self, keys: Keys) -> Doubles:
        rows = self._index.rows(keys[:, : self.keys.shape[1]])
        strategy = self.strategy[rows]
        if (lacking := rows < 0).any():
            answer = for_family(_OFF_THE_TABLE, self.game)
            if (answers := answer and answer(self, keys[lacking])) is None:
                raise UsageError("this table lacks an information set: it was made for other rules")
            strategy[lacking] = answers
        return strategy


def tabulated(policy: Policy) -> Policy:
    """The same player as a table, if it takes many networks and the game is small."""
    if policy.passes == 1:
        return policy
    game = policy.game
    try:
        model = (
            build_graph(game) if isinstance(game, Markov) else build_tree(game, _TABULATED_NODES)
        )
    except CannotEnumerateError:
        return policy
    strategy = policy.along(InfosetTree(model.keys, model.parent))
    return TablePolicy(game, policy.name, policy.iteration, model.keys, strategy)
