"""Walking through all states of a game, depth first, and writing them down in flat arrays."""

import math
from array import array
from collections.abc import Callable
from operator import sub
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from games.adapters.rules import CHANCE, NO_DECISION, OVER, Rules, legal_mask, name_hash
from games.common.compiling import njit
from games.common.errors import BrokenGameError, require_finite
from games.game import Doubles, Floats, Indices, Keys, Mask

MAX_DEPTH = 1000
_MAX_INFOSET_BYTES = 2 * 10**9
_BYTES_AN_INFOSET = 250  # besides its text, features and actions
_STATES_A_ROUND = 4096

Places = NDArray[np.int32]
# A state, the action that it is an outcome of, its chance, what was paid, and the decisions before.
_Waiting = tuple[Any, int, float, list[float], int]


class Tables(NamedTuple):
    """I information sets with S sets of legal actions, D decisions, E actions and M outcomes.

    The start counts as action 0. A decision's legal actions follow each other.
    """

    keys: Keys  # [I, 1]
    seats: Indices  # [I]
    features: Floats  # [I, F]
    legal_set: Places  # [I]
    previous: Indices  # [I] `row * A + action` of its player's last decision, or -1
    recalls: Mask  # [1] whether `previous` is the same in all states of an information set
    text: NDArray[np.uint8]  # of all information sets, in UTF-8
    first_byte: Indices  # [I + 1]
    legal: Mask  # [S, A]
    rank: Places  # [S, A] among the legal actions
    infoset: Places  # [D]
    first_action: Places  # [D]
    first_outcome: Places  # [E + 1]
    target: Places  # [M] a decision, or -1 at the end
    probability: Doubles  # [M]
    share_so_far: Doubles  # [M] the running sum of `probability` within an action
    rewards: Floats  # [M, P]

    def names(self) -> list[str]:
        text, ends = self.text.tobytes(), self.first_byte.tolist()
        return [text[span].decode(errors="surrogatepass") for span in map(slice, ends, ends[1:])]


def walk(
    rules: Rules, most_states: int, progress: Callable[[int], None], check: bool
) -> Tables | None:
    """None if the game is too large.

    With `check` it also stops at a broken rule, but it cannot tell which moves lead there.
    """
    under_way, states = _Walk(rules, check), 0
    while under_way.waiting:
        states += under_way.visit(min(_STATES_A_ROUND, most_states + 1 - states))
        if states > most_states or under_way.is_too_deep or under_way.infosets.are_too_large():
            return None
        under_way.infosets.add_features()
        progress(states)
    return under_way.tables()


class _Infosets:
    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self.numbers: list[dict[str, int]] = [{} for _ in range(rules.players)]
        self.legal: list[tuple[int, ...]] = []
        self.levels: list[int] = []
        self.featureless: dict[int, Any] = {}  # a state of each set whose features are to be made
        self._legal_sets: dict[tuple[int, ...], tuple[int, ...]] = {}
        self._seats, self._first_byte = array("q"), array("q", [0])
        self._keys, self._text, self._features = bytearray(), bytearray(), bytearray()

    def add(self, seat: int, name: str, legal: tuple[int, ...], level: int) -> int:
        if not legal:
            raise BrokenGameError(f"a decision needs a legal action, and {name!r} has none")
        number = self.numbers[seat][name] = len(self.legal)
        self.legal.append(self._legal_sets.setdefault(legal, legal))
        self.levels.append(level)
        self._seats.append(seat)
        self._keys += name_hash(seat, name)
        self._text += name.encode(errors="surrogatepass")
        self._first_byte.append(len(self._text))
        return number

    def are_too_large(self) -> bool:
        each = 4 * (self.rules.feature_size + len(self.rules.action_names)) + _BYTES_AN_INFOSET
        return len(self.legal) * each + len(self._text) > _MAX_INFOSET_BYTES

    def add_features(self) -> None:
        rules = self.rules
        self._features += bytes(4 * len(self.legal) * rules.feature_size - len(self._features))
        if self.featureless:
            features = rules.features_of_all(list(self.featureless.values()))
            require_finite(features, "features")
            self._feature_rows()[list(self.featureless)] = features
            self.featureless.clear()

    def tables(self) -> dict[str, Any]:
        places = {legal: place for place, legal in enumerate(self._legal_sets)}
        legal = legal_mask(list(places), len(self.rules.action_names))
        return {
            "keys": np.frombuffer(self._keys, np.uint64)[:, None],
            "seats": np.frombuffer(self._seats, np.int64),
            "features": self._feature_rows(),
            "legal_set": np.fromiter(map(places.__getitem__, self.legal), np.int32),
            "text": np.frombuffer(self._text, np.uint8),
            "first_byte": np.frombuffer(self._first_byte, np.int64),
            "legal": legal,
            "rank": np.cumsum(legal, axis=1, dtype=np.int32) - 1,
        }

    def _feature_rows(self) -> Floats:
        return np.frombuffer(self._features, np.float32).reshape(len(self.legal), -1)


class _Walk:
    """Only the siblings of one path's states are alive at a time."""

    def __init__(self, rules: Rules, check: bool) -> None:
        self.rules, self.check, self.infosets = rules, check, _Infosets(rules)
        self.unpaid = [0.0] * rules.players
        self.waiting: list[_Waiting] = [(rules.root(), 0, 1.0, self.unpaid, 0)]
        self.actions, self.is_too_deep = 1, False
        self.infoset, self.first_action = array("i"), array("i")
        # The outcomes, in the order in which they are met.
        self.source, self.target = array("i"), array("i")
        self.probability, self.rewards = array("d"), array("f")

    def visit(self, most: int) -> int:
        """Returns the number of states visited. It runs for each, so it is written out in one."""
        rules, infosets, waiting, unpaid = self.rules, self.infosets, self.waiting, self.unpaid
        turn_of, after_action, information = rules.turn, rules.after_action, rules.information
        legal_at, payoffs, pays_on_the_way = rules.legal, rules.payoffs, rules.pays_on_the_way
        numbers, legal_in, levels = infosets.numbers, infosets.legal, infosets.levels
        for visited in range(most):
            if not waiting:
                return visited
            state, source, chance, paid, level = waiting.pop()
            if (turn := turn_of(state)) == CHANCE:
                self._deal((state, source, chance, paid, level))
                continue
            self.source.append(source)
            self.probability.append(chance)
            # What chance pays at the start comes with the first action.
            total = payoffs(state) if source and (pays_on_the_way or turn == OVER) else unpaid
            self.rewards.extend(total if paid is unpaid else map(sub, total, paid))
            if len(total) != len(unpaid):
                raise BrokenGameError(f"payoffs() must give {len(unpaid)} numbers, not {total}")
            if turn == OVER:
                if source:
                    self.target.append(-1)
                else:
                    self._end_at_once(state)
                continue

            if (number := numbers[turn].get(name := information(state))) is None:
                number = infosets.add(turn, name, tuple(legal_at(state)), level)
                infosets.featureless[number] = state
            elif self.check and tuple(legal_at(state)) != legal_in[number]:
                raise BrokenGameError(f"one information set must have one legal set: {name}")
            elif level < levels[number]:
                # Features may tell more than the text. Stored networks read the earliest state's.
                levels[number], infosets.featureless[number] = level, state
            if (level := level + 1) > MAX_DEPTH:
                self.is_too_deep = True
            self.target.append(len(self.infoset))
            self.infoset.append(number)
            self.first_action.append(self.actions)
            self.actions = source = self.actions + len(legal_in[number])
            paid = list(total) if any(total) else unpaid
            for action in reversed(legal_in[number]):
                source -= 1
                if (child := after_action(state, action)) is state:
                    raise BrokenGameError("after() must return a new state")
                waiting.append((child, source, 1.0, paid, level))
        return most

    def tables(self) -> Tables:
        """It uses the walk up."""
        of_infosets = self.infosets.tables()
        del self.infosets
        source = np.frombuffer(self.source, np.int32)
        first_outcome = np.zeros(self.actions + 1, np.int32)
        np.cumsum(np.bincount(source), dtype=np.int32, out=first_outcome[1:])
        order = np.argsort(source, kind="stable")
        del source, self.source
        target = np.frombuffer(self.target, np.int32).take(order)
        del self.target
        probability = np.frombuffer(self.probability).take(order)
        del self.probability
        rewards = np.frombuffer(self.rewards, np.float32).reshape(len(order), -1).take(order, 0)
        del self.rewards, order
        require_finite(rewards, "payoffs")
        infoset, first_action = map(np.asarray, (self.infoset, self.first_action))
        previous, recalls = _last_own_moves(
            *(of_infosets[name] for name in ("seats", "legal_set", "legal")),
            *(infoset, first_action, first_outcome, target),
        )
        return Tables(
            previous=previous,
            recalls=np.array([recalls]),
            infoset=infoset,
            first_action=first_action,
            first_outcome=first_outcome,
            target=target,
            probability=probability,
            share_so_far=_running_shares(first_outcome, probability),
            rewards=rewards,
            **of_infosets,
        )

    def _deal(self, reached: _Waiting) -> None:
        state, source, chance, paid, level = reached
        after, chances = self.rules.after, self.rules.chances(state)
        if self.check:
            shares = [share for _, share in chances]
            if not math.isclose(sum(shares), 1, abs_tol=1e-6) or min(shares) < 0:
                raise BrokenGameError("chance's probabilities must sum to one")
        self.waiting += [
            (after(state, outcome), source, chance * share, paid, level)
            for outcome, share in reversed(chances)
            if share > 0
        ]

    def _end_at_once(self, state: Any) -> None:
        """A game that chance ends at the start gets one decision with one action."""
        if (number := self.infosets.numbers[0].get(NO_DECISION)) is None:
            number = self.infosets.add(0, NO_DECISION, (0,), 0)
        self.target.append(len(self.infoset))
        self.infoset.append(number)
        self.first_action.append(self.actions)
        self.waiting.append((state, self.actions, 1.0, self.unpaid, 1))
        self.actions += 1


@njit(cache=True)
def _running_shares(first_outcome: Places, probability: Doubles) -> Doubles:
    shares = probability.copy()
    for action in range(len(first_outcome) - 1):
        for outcome in range(first_outcome[action] + 1, first_outcome[action + 1]):
            shares[outcome] += shares[outcome - 1]
    return shares


@njit(cache=True)
def _last_own_moves(
    seats: Indices,
    legal_set: Places,
    legal: Mask,
    infoset: Places,
    first_action: Places,
    first_outcome: Places,
    target: Places,
) -> tuple[Indices, bool]:
    """`previous` and `recalls`. A decision comes after those that lead to it."""
    actions, recalls = legal.shape[1], True
    previous = np.full(len(seats), -2, np.int64)
    parent, move = np.full(len(infoset), -1, np.int32), np.empty(len(infoset), np.int32)
    for decision in range(len(infoset)):
        row, later = infoset[decision], decision
        while parent[later] >= 0 and seats[infoset[parent[later]]] != seats[row]:
            later = parent[later]
        last = infoset[parent[later]] * actions + move[later] if parent[later] >= 0 else -1
        if previous[row] == -2:
            previous[row] = last
        recalls &= previous[row] == last
        listed = first_action[decision]
        for action in range(actions):
            if legal[legal_set[row], action]:
                for outcome in range(first_outcome[listed], first_outcome[listed + 1]):
                    if target[outcome] >= 0:
                        parent[target[outcome]], move[target[outcome]] = decision, action
                listed += 1
    return previous, recalls
