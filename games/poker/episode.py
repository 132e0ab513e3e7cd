"""One hand of poker in words, as it is played, and afterwards as a Poker Hand History (PHH).

A person may leave the menu, and the hand goes on in real chips. PokerKit replays the history.
"""

import re
from collections.abc import Sequence

import numpy as np

from games.common.errors import UsageError
from games.episode import Episode
from games.game import Game, Transition
from games.poker.engine.batches import as_hands
from games.poker.engine.betting import Hand, move
from games.poker.engine.cards import card_names
from games.poker.engine.showdown import settle
from games.poker.game import Poker
from games.poker.notation.moves import moves_text
from games.poker.notation.narration import chips_text, options
from games.poker.notation.spots import Situation
from games.poker.real.hand import RealHand
from games.poker.table import PokerTable

_STREETS = (3, 1, 1)
_PASSIVE = {"fold": "f", "check": "cc", "call": "cc"}


class PokerEpisode(Episode):
    """Off the menu it has no key, so players are asked about its `situation`."""

    game: PokerTable
    are_moves_public = True

    def __init__(self, game: PokerTable, rng: np.random.Generator) -> None:
        super().__init__(game, rng)
        self.real, self.is_on_menu = RealHand.start(game.rules), True

    @property
    def hand(self) -> Hand:
        return as_hands(self.states)[0]

    def situation(self) -> Situation:
        """Of the seat that acts."""
        cards = card_names(int(self.hand["hole"][self.seat])), self._board(self.real.round)
        moves = moves_text(self.real, self.game.scale)
        return self.game.spots.situation(" ".join([*cards, *moves]))

    def options(self) -> dict[int, str]:
        return options(self.real, self.game.action_names, self.game.scale)

    def view(self) -> str:
        real, board = self.real, self._board(self.real.round)
        hole = card_names(int(self.hand["hole"][real.seat]))
        pot, stack = (
            chips_text(one, self.game.scale) for one in (real.pot, real.behind[real.seat])
        )
        parts = f"cards {hole}", board and f"board {board}", f"pot {pot}"
        return "   ".join(filter(None, [*parts, f"stack {stack}"]))

    def ending(self, names: Sequence[str]) -> list[str]:
        if len(live := self.real.live) == 1:
            return []
        shown = [f"{names[seat]}: {card_names(int(self.hand['hole'][seat]))}" for seat in live]
        return [f"Showdown on {self._board(len(self.hand['board']))}", *shown]

    def take(self, action: int) -> None:
        total = self.real.offers[action]
        if self.is_on_menu:
            super().take(action)
            self.real = self.real.after(total)
        else:
            self.announcement = self.options()[action]
            self._move(total)

    def bet(self, total: int) -> None:
        """Any legal move, as a `RealHand` takes it."""
        if (action := self.real.action_of(total)) is not None:
            return self.take(action)
        self.is_on_menu, self.announcement = False, None
        self._move(total)

    def _move(self, total: int) -> None:
        game, self.real = self.game, self.real.after(total)
        move(self.hand, game.rules, total)
        if self.real.is_over:
            self.done, ranks = True, np.empty(game.players, np.int64)
            settle(self.hand, game.rules, game.deck, 0, 0.0, ranks, self.returns)
            self.returns /= game.scale

    def _arrive(self, step: Transition) -> None:
        # By way of text, a 32-bit 4.57 stays 4.57.
        super()._arrive(step._replace(rewards=step.rewards.astype(str).astype(float)))

    def _board(self, street: int) -> str:
        return " ".join(filter(None, map(card_names, self.hand["board"][: street + 1].tolist())))


def require_recordable(game: Game) -> None:
    """PHH has only whole variants. Push-or-fold is one, as nobody bets once the board comes."""
    if isinstance(game, Poker) and (rules := game.parameters).hole_cards == 2:
        all_in_at_once = not rules.fractions and not rules.limp and len(set(rules.stacks)) == 1
        if rules.players == 2 and rules.small_blind == rules.big_blind:
            raise UsageError("in PHH, the other seat would act first if heads-up blinds are equal")
        if rules.board == _STREETS or (sum(rules.board) == 5 and all_in_at_once):
            return
    raise UsageError(
        "PHH files hold hands of Texas hold'em, such as those of holdem, limit_holdem, holdem_6max"
        " and push_fold, and the format has no variant for this game"
    )


def hand_history(episode: PokerEpisode, names: Sequence[str], number: int) -> str:
    assert isinstance(episode.game, Poker)
    rules = episode.game.parameters
    # Heads-up, PHH lists the big blind first.
    order = [1, 0] if rules.players == 2 else list(range(rules.players))
    small, _, big, _ = bets = (rules.least_bets * 4)[:4]
    fixed = rules.betting == "limit" and bets == (small, small, big, big) and (rules.cap or 5) <= 4
    fields = {
        "variant": "FT" if fixed else "NT",
        "antes": [rules.ante + rules.big_blind_ante * (at == 1) for at in range(rules.players)],
        "blinds_or_straddles": [rules.small_blind, rules.big_blind] + [0] * (rules.players - 2),
        **({"small_bet": small, "big_bet": big} if fixed else {"min_bet": min(bets)}),
        "starting_stacks": [rules.stacks[seat] for seat in order],
        "actions": _actions(episode, order),
        "hand": number,
        "players": [names[seat] for seat in order],
    }
    if not (rules.rake or rules.payouts) and not (episode.returns % 1).any():
        won = episode.returns
        fields["finishing_stacks"] = [rules.stacks[seat] + int(won[seat]) for seat in order]
    return "".join(f"{name} = {_toml(value)}\n" for name, value in fields.items())


def _actions(episode: PokerEpisode, order: list[int]) -> list[str]:
    holes = [card_names(mask) for mask in episode.hand["hole"].tolist()]
    board = "".join(map(card_names, episode.hand["board"].tolist()))
    deals = [f"d db {cards}" for cards in (board[:6], board[6:8], board[8:])]
    player = {seat: f"p{place}" for place, seat in enumerate(order, 1)}
    actions, dealt = [f"d dh {player[seat]} {holes[seat]}" for seat in order], 0
    for before, total in episode.real.played:
        actions += deals[dealt : before.round]
        dealt, move = before.round, _PASSIVE.get(before.kind_of(total))
        actions.append(f"{player[before.seat]} " + (move or f"cbr {before.round_total(total)}"))
    if len(live := episode.real.live) > 1:
        actions += [f"{player[seat]} sm {holes[seat]}" for seat in order if seat in live]
        actions += deals[dealt:]
    return actions


def _toml(value: object) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_toml, value))}]"
    if not isinstance(value, str):
        return str(value)
    text = value.encode(errors="replace").decode()
    return '"' + re.sub(r'["\\\x00-\x1f\x7f]', lambda one: f"\\u{ord(one[0]):04x}", text) + '"'
