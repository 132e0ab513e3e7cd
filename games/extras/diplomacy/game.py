"""Diplomacy as a `Game`. A key holds the whole position, and an action is one of `PLANS`."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import numpy as np

from games.adapters.stepwise import NO_NAME, Packed, object_array
from games.capabilities import Chronicled, Dictated, Scene
from games.extras.diplomacy.board import BoardPosition, Piece, standard_map
from games.extras.diplomacy.campaign import FIRST_YEAR, PHASE_BONUS, WIN_BONUS, Campaign
from games.extras.diplomacy.parameters import POWERS, Diplomacy
from games.extras.diplomacy.plans import DEFEND, PLANS, plan_orders, possible_plans
from games.game import Doubles, Facts, Floats, Indices, Keys, States, Transition


@dataclass(unsafe_hash=True, repr=False, init=False)
class DiplomacyGame(Packed, Dictated, Chronicled):
    """A key's numbers: each place's unit, each centre's owner, and the half-years played."""

    parameters: Diplomacy  # games with the same ones are equal
    players = len(POWERS)
    action_names = PLANS
    can_branch = False
    batch_limit = 50
    fixed_seats = True
    distinct_features = False  # they leave out whose a foreign unit is

    def __init__(self, parameters: Diplomacy) -> None:
        self.parameters, self._seats, self._map = parameters, parameters.seats, standard_map()
        self._column = {place: column for column, place in enumerate(self._map.places)}
        self._places = len(self._map.places)
        super().__init__(self._places + len(self._map.centres) + 1)
        self.feature_size = self.features(np.empty((0, self.key_words), np.uint64)).shape[1]

    def start(self, draws: Doubles) -> States:
        campaigns = [Campaign(self._seats, self.parameters.years) for _ in draws]
        return object_array(list(map(self._keyed, campaigns)))

    def step(self, states: States, actions: Indices, draws: Doubles) -> Transition:
        orders = [
            plan_orders(one.position, self._seats[one.seat], action)
            for one, action in zip(states, actions.tolist(), strict=True)
        ]
        return self._give(states, orders)

    def dictate(self, state: States, text: str) -> tuple[Transition, bool] | None:
        read = state[0].read_orders(text)
        return read and (self._give(state, [read[0]]), read[1])

    def features(self, keys: Keys) -> Floats:
        units, owners, played = np.hsplit(self.numbers(keys), [self._places, -1])
        own = self.seats(keys)[:, None] + 1
        ours, seats = (units + 1) // 2 == own, np.arange(1, self.players + 1)
        fleets, foreign = ours & (units % 2 == 0), (units > 0) & ~ours
        centres = (owners[:, :, None] == seats).sum(axis=1) / 5 - 1
        clock: list[Any] = [played % 2, played / (2 * self.parameters.years), played == 0]
        pieces = [ours & ~fleets, fleets, foreign]
        supply = [owners == own, owners == 0, centres]
        return np.hstack([*pieces, *supply, *clock, self.legal(keys)], dtype=np.float32)

    def facts(self, state: States) -> dict[str, float]:
        return {"won": state[0].winner() == 0, "centres": state[0].centres()[0]}

    def summary(self, episodes: Sequence[dict[str, float]]) -> Facts:
        win_rate, centres = (fmean(one[fact] for one in episodes) for fact in ("won", "centres"))
        lines = []
        for number, one in enumerate(episodes, 1):
            score = f"score {one['score']:.1f}, {one['centres']} centres"
            lines.append((f"Episode {number}", score + ", won" * bool(one["won"])))
        return Facts(
            {"episodes": list(episodes), "win_rate": win_rate, "centres": centres},
            [*lines, ("Win rate", f"{win_rate:.1%}, and {centres:.2f} centres at the end")],
        )

    def log(self, state: States) -> dict[str, Any]:
        from diplomacy.utils.export import to_saved_game_format

        return to_saved_game_format(state[0].engine)

    def rules_text(self) -> str:
        return (
            "This is Diplomacy on the standard map, without negotiation, until the end of"
            f" {FIRST_YEAR + self.parameters.years - 1}. You score 1 for each supply centre gained,"
            f" {PHASE_BONUS} for each phase survived, and {WIN_BONUS} for a win: 18 centres, or the"
            " most at the end. Retreats and builds are made for you. Answer with the name of an"
            " order set, or with your own orders, separated by semicolons, in the form A PAR - BUR;"
            " A MAR S A PAR - BUR; F BRE H; F ENG C A LON - BRE. A unit with an invalid order or"
            " none holds. A missing answer becomes defend."
        )

    def scene(self, key: Keys) -> Scene:
        position, power = self._position(key), self._seats[self.seats(key)[0]]
        season = "fall" if position.fall else "spring"
        lines = [f"You are {power}, in the {season} of {position.year}."]
        lines += [
            f"{name}: units {_listed(position.units_of(name))};"
            f" centres {_listed(position.centres_of(name))}"
            for name in POWERS
        ]
        lines.append(f"Neutral centres: {_listed(position.centres_of(None))}")
        for unit in position.units_of(power):
            lines.append(f"{unit} can move to {_listed(list(self._map.moves[unit].values()))}")
        plans = possible_plans(position, power)
        for plan in plans:
            lines.append(f"{PLANS[plan]} orders {'; '.join(plan_orders(position, power, plan))}")
        return Scene("\n".join(lines), {plan: PLANS[plan] for plan in plans}, DEFEND)

    def _give(self, states: States, orders: Sequence[list[str]]) -> Transition:
        rewards = np.empty((len(states), self.players), np.float32)
        for row, (campaign, own) in enumerate(zip(states, orders, strict=True)):
            before = campaign.scores()
            campaign.give(own)
            rewards[row] = np.subtract(campaign.scores(), before)
            self._keyed(campaign)
        return Transition(states, rewards, np.array([one.over for one in states], bool))

    def _keyed(self, campaign: Campaign) -> Campaign:
        if not campaign.over:
            position, seat = campaign.position, campaign.seat
            units = [0] * self._places
            for unit, power in position.units.items():
                code = 2 * self._seats.index(power) + 1 + (unit.kind == "F")
                units[self._column[unit.place]] = code
            powers = None, *self._seats
            owners = [powers.index(position.owners.get(one)) for one in self._map.centres]
            played = 2 * (position.year - FIRST_YEAR) + position.fall
            numbers = np.array([*units, *owners, played], np.float32)
            plans = possible_plans(position, self._seats[seat])
            campaign.key = self.pack(NO_NAME, seat, plans, numbers)
        return campaign

    def _position(self, key: Keys) -> BoardPosition:
        *numbers, played = map(int, self.numbers(key)[0])
        units = {
            Piece("FA"[code % 2], place): self._seats[(code - 1) // 2]
            for place, code in zip(self._map.places, numbers, strict=False)
            if code
        }
        owned = zip(self._map.centres, numbers[self._places :], strict=True)
        owners = {centre: self._seats[code - 1] for centre, code in owned if code}
        year, is_fall = FIRST_YEAR + played // 2, bool(played % 2)
        return BoardPosition(year, is_fall, dict(sorted(units.items())), owners)


def _listed(items: Sequence[object]) -> str:
    return ", ".join(map(str, items)) or "none"
