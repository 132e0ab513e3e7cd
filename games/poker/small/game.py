"""The family's rules as a batched game over the kernels, in words too, and as OpenSpiel's twin."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from games.capabilities import Enumerable, Narrated, OpenSpielTwin, Outcomes, Scene, plain_scene
from games.common.errors import UsageError
from games.episode import Episode
from games.game import Doubles, Floats, Indices, Keys, Mask, States, Transition, Unit
from games.poker.questions import Question, Ranged
from games.poker.small import kernels
from games.poker.small.rules import Kuhn, Leduc, SmallRules
from games.poker.small.spots import SmallSpot, betting_of, describe


class SmallPoker(Enumerable, Ranged, Narrated, OpenSpielTwin):
    """All cards are dealt at the start, so that sibling branches share them."""

    family = "small_poker"
    action_names = ("fold", "call", "raise")
    key_words = 1
    unit = Unit("mA/g", 1000.0)

    def __init__(self, parameters: Kuhn | Leduc) -> None:
        self.rules = rules = parameters.rules()
        self.players = rules.players
        self._rounds = len(rules.bets)
        self._table = np.array([rules.players, self._rounds, rules.cap, *rules.bets], np.int64)
        self.rank_names = ("JQK" if rules.ranks <= 3 else "23456789TJQKA")[-rules.ranks :]
        self._deals, self._deal_probability = _all_deals(rules)
        self._deal_edges = np.cumsum(self._deal_probability)[:-1]
        self.feature_size = self.features(self.keys(self._deals[:1])).shape[1]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, SmallPoker) and self.rules == other.rules

    def __hash__(self) -> int:
        return hash(self.rules)

    def start(self, draws: Doubles) -> States:
        return self._deals.take(np.searchsorted(self._deal_edges, draws, side="right"), axis=0)

    def step(self, states: States, actions: Indices, draws: Doubles) -> Transition:
        return self.bet(states, actions)

    def keys(self, states: States) -> Keys:
        return kernels.keys(states, self._table)

    def seats(self, keys: Keys) -> Indices:
        return (keys[:, 0].astype(np.int64) >> kernels.KEY_SEAT) & 7

    def legal(self, keys: Keys) -> Mask:
        return kernels.legal(keys)

    def features(self, keys: Keys) -> Floats:
        return kernels.features(keys, self.rules.ranks, self._rounds, self.rules.round_length)

    def start_outcomes(self) -> tuple[States, Doubles]:
        return self._deals.copy(), self._deal_probability.copy()

    def step_outcomes(self, states: States, actions: Indices) -> Outcomes:
        return Outcomes.certain(self.bet(states, actions))

    def previous(self, keys: Keys) -> tuple[Keys, Indices]:
        return kernels.previous(keys, self._table)

    def bet(self, states: States, actions: Indices) -> Transition:
        return Transition(*kernels.step(states, actions, self._table))

    def deal_one(self, card: int, board: int) -> States:
        """A state that serves for keys alone: whoever acts holds `card`."""
        return kernels.deal(np.full((1, self.players), card), np.array([board]))

    def describe(self, keys: Keys) -> list[str]:
        return [describe(self, int(key)) for key in keys[:, 0]]

    def parse(self, spots: Sequence[str]) -> Keys:
        return np.array([SmallSpot(self, spot).key() for spot in spots], np.uint64).reshape(-1, 1)

    def ask(self, spot: str) -> Question:
        return SmallSpot(self, spot).question()

    def continuations(self, spot: str, board: str | None) -> dict[str, str]:
        return SmallSpot(self, spot).continuations()

    def rules_text(self) -> str:
        rules = self.rules
        board = (
            f" Then a board card is dealt, and a second round has bets of {rules.bets[-1]}. A pair"
            " with the board beats any other card."
        )
        return (
            f"This is poker for {rules.players} players. The deck has {rules.suits} of each of"
            f" {', '.join(self.rank_names)}, from low to high. Everyone antes 1 chip and gets one"
            f" card. A bet is {rules.bets[0]}, and a round has at most {rules.cap}, raises"
            f" included.{board * (len(rules.bets) > 1)} At the showdown, the highest card takes the"
            " pot. Win as many chips as you can. A missing or illegal answer becomes a check, or a"
            " fold if there is a bet."
        )

    def scene(self, key: Keys) -> Scene:
        card, *rest = self.describe(key)[0].split()
        state, own = self.deal_one(0, 0), int(self.seats(key)[0])
        lines = [f"You are player {own + 1}, and your card is {card}."]
        for action in betting_of(int(key[0, 0])):
            seat, round_ = state[0, [kernels.ACTOR, kernels.ROUND]]
            who = "You" if seat == own else f"Player {seat + 1}"
            lines.append(f"{who}: {self._options(state)[action]}.")
            state = self.bet(state, np.array([action])).states
            if state[0, kernels.ROUND] > round_:
                lines.append(f"The board card is {rest[0]}.")
        lines.append(f"The pot is {state[0, kernels.CARDS + self.players :].sum()}.")
        return plain_scene("\n".join(lines), self._options(state))

    def _options(self, state: States) -> dict[int, str]:
        legal = np.flatnonzero(self.legal(self.keys(state))[0]).tolist()
        names = self.action_names if kernels.FOLD in legal else ("", "check", "bet")
        return {action: names[action] for action in legal}

    def openspiel_name(self) -> str:
        if self._rounds == 1:
            return f"kuhn_poker(players={self.players})"
        if self.rules.ranks == self.players + 1 and self.rules.cap == 2:
            return f"leduc_poker(players={self.players})"
        raise UsageError("OpenSpiel has Leduc only with cap 2 and one rank more than players")

    def from_openspiel(self, state: Any) -> tuple[Keys, dict[int, int]]:
        history = state.full_history()
        ranks = [move.action // self.rules.suits for move in history if move.player < 0]
        moves = [move.action for move in history if move.player >= 0]
        ours = self.deal_one(ranks[state.current_player()], [*ranks, -1][self.players])
        for move in moves:
            ours = self.bet(ours, np.array([self._openspiel_actions(ours)[move]])).states
        return self.keys(ours), self._openspiel_actions(ours)

    def _openspiel_actions(self, state: States) -> dict[int, int]:
        legal = list(self._options(state))
        # OpenSpiel's Kuhn has only "pass" and "bet", whose meaning depends on the spot.
        return dict(enumerate(legal)) if self._rounds == 1 else {move: move for move in legal}


def _all_deals(rules: SmallRules) -> tuple[States, Doubles]:
    """Each sequence of ranks, the board's last, with its chance when drawn without replacement."""
    dealt = rules.players + len(rules.bets) - 1
    ranks = np.indices((rules.ranks,) * dealt).reshape(dealt, -1).T
    probability = np.ones(len(ranks))
    for position in range(dealt):
        gone = (ranks[:, :position] == ranks[:, position, None]).sum(axis=1)
        probability *= np.maximum(rules.suits - gone, 0) / (rules.ranks * rules.suits - position)
    ranks, probability = ranks[probability > 0], probability[probability > 0]
    boards = ranks[:, -1].copy() if dealt > rules.players else np.full(len(ranks), -1)
    return kernels.deal(np.ascontiguousarray(ranks[:, : rules.players]), boards), probability


class SmallPokerEpisode(Episode):
    game: SmallPoker
    are_moves_public = True

    def view(self) -> str:
        state, names = self.states[0], self.game.rank_names
        board = f"   board {names[state[kernels.BOARD]]}" if state[kernels.ROUND] else ""
        pot = state[kernels.CARDS + self.game.players :].sum()
        return f"card {names[state[kernels.CARDS + self.seat]]}{board}   pot {pot}"

    def ending(self, names: Sequence[str]) -> list[str]:
        state, ranks = self.states[0], self.game.rank_names
        live = [seat for seat in range(self.game.players) if not state[kernels.FOLDED] >> seat & 1]
        shown = [f"{names[seat]}: {ranks[state[kernels.CARDS + seat]]}" for seat in live]
        return ["Showdown", *shown] if len(live) > 1 else []
