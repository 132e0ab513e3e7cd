"""Playing at the dealer of the Annual Computer Poker Competition."""

import socket
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TextIO

import numpy as np

from cfr.poker.search.answers import answer_at_table
from cfr.policies.policy import Policy
from games.common.errors import DealerError, UsageError
from games.poker.engine.betting import FOLDS
from games.poker.engine.cards import mask_of
from games.poker.engine.showdown import settle
from games.poker.game import Poker
from games.poker.notation.moves import play_moves
from games.poker.notation.spot_words import MatchState, read_match_state
from games.poker.parameters import MAX_ROUNDS
from games.poker.real.hand import RealHand

_CONNECT_SECONDS = 30
_MOST_LETTERS = 4096  # in a line
_LIMIT_BIG_BLIND = 10  # in the dealer's own files for limit hold'em
_PARTS = 60  # of a chip: the dealer splits a pot evenly, among up to six


class Dealer:
    """A connection to one that speaks version 2.0.0 of the ACPC protocol."""

    def __init__(self, connection: socket.socket, lines: TextIO) -> None:
        self._connection, self._lines = connection, lines

    def send(self, line: str) -> None:
        self._connection.sendall(f"{line}\r\n".encode())

    def messages(self) -> Iterator[str]:
        """Until it hangs up. Comments are left out."""
        while line := self._lines.readline(_MOST_LETTERS):
            if not line.endswith("\n"):
                raise DealerError(f"the dealer's message {line[:200]!r} has no end")
            if line.strip() and line[0] not in "#;":
                yield line.strip()


@contextmanager
def connect(host: str, port: int) -> Iterator[Dealer]:
    try:
        connection = socket.create_connection((host, port), _CONNECT_SECONDS)
    except (OSError, UnicodeError) as error:
        raise DealerError(f"cannot reach a dealer at {host}, port {port}: {error}") from None
    connection.settimeout(None)  # an opponent may think for long
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    try:
        with (
            connection,
            connection.makefile(encoding="ascii", errors="replace", newline="\n") as lines,
        ):
            dealer = Dealer(connection, lines)
            dealer.send("VERSION:2.0.0")
            yield dealer
    except DealerError:
        raise
    except OSError as error:
        raise DealerError(f"lost the connection to the dealer: {error.strerror}") from None


def _dealers_big_blind(game: Poker, given: int | None) -> int:
    table = game.parameters
    if table.betting == "limit":
        return given or (_LIMIT_BIG_BLIND if table.rounds == MAX_ROUNDS else table.big_blind)
    if given not in (None, table.big_blind):
        raise UsageError(
            f"outside limit poker, the dealer's big blind must be the player's, {table.big_blind}"
        )
    return table.big_blind


class Competitor:
    def __init__(
        self,
        policy: Policy,
        stacks: Sequence[int] | None,
        rng: np.random.Generator,
        big_blind: int | None,
    ) -> None:
        """`big_blind` is the dealer's, which the messages of a limit game never tell."""
        assert isinstance(policy.game, Poker)
        self._policy, self._game, self._stacks, self._rng = policy, policy.game, stacks, rng
        self._start = RealHand.start(self._game.rules, stacks)
        self.big_blind = _dealers_big_blind(self._game, big_blind)
        self._is_in_hand = False
        self._expected: tuple[int, ...] = ()  # the moves, if the dealer takes its latest
        self.winnings: list[float] = []  # by hand, in the chips of the player's game
        self.invalid_actions = 0

    @property
    def score(self) -> float:
        """In the dealer's chips."""
        return sum(self.winnings) * self.big_blind / self._game.parameters.big_blind

    def play(self, dealer: Dealer, hands: int | None) -> None:
        """The protocol has no last word, so only `hands` tells a match's end from a dead dealer."""
        try:
            for message in dealer.messages():
                if answer := self._answer(message):
                    dealer.send(f"{message}:{answer}")
            if self._is_in_hand:
                raise DealerError("the dealer hung up in the middle of a hand")
            if not self.winnings:
                raise DealerError("the dealer hung up before the first hand")
            if hands and len(self.winnings) < hands:
                raise DealerError("the dealer hung up before the match was over")
        except BaseException as stop:
            played = f"{len(self.winnings):,}" + (f" of {hands:,}" if hands else "")
            stop.add_note(f"So far: {self.score:+,.10g} chips in {played} hands.")
            raise

    def _answer(self, message: str) -> str | None:
        try:
            state = read_match_state(message, self._game.rules)
            self._follow(state, real := play_moves(self._start, state.moves))
            return None if real.is_over or real.seat != state.seat else self._move(message)
        except UsageError as error:
            table, stacks = self._game.parameters, " and ".join(map(str, self._start.stacks))
            raise DealerError(
                f"cannot follow the dealer's message {message[:200]!r}: {error}. This player's"
                f" table is {table.betting}, with blinds of {table.small_blind} and"
                f" {table.big_blind} and stacks of {stacks}"
            ) from None

    def _follow(self, state: MatchState, real: RealHand) -> None:
        if self._is_in_hand and not real.moves:
            raise UsageError("the hand before it was not over")
        self.invalid_actions += real.moves[: len(self._expected)] != self._expected
        self._is_in_hand, self._expected = not real.is_over, ()
        if real.is_over:
            self.winnings.append(self._payoff(state, real))

    def _move(self, message: str) -> str:
        situation = self._game.spots.situation(message, self._stacks)
        real, (answered, _) = situation.real, answer_at_table(self._policy, situation)
        total = real.offers[int(self._rng.choice(len(answered.overall), p=answered.overall))]
        self._expected = (*real.moves, total)
        if total <= real.level:
            return "f" if total == FOLDS else "c"
        return "r" if real.is_limit else f"r{total}"

    def _payoff(self, state: MatchState, real: RealHand) -> float:
        game, hand = self._game, real.hands.copy()[0]
        is_shown = len(state.board) == sum(game.parameters.board) and all(
            len(state.holes[seat]) == game.parameters.hole_cards for seat in real.live
        )
        if len(real.live) > 1 and not is_shown:
            raise UsageError("the hand is over, and its cards are not shown")
        hand["hole"][: game.players] = list(map(mask_of, state.holes))
        hand["board"][0], won = mask_of(state.board), np.zeros(game.players)
        hand["committed"], hand["level"] = _PARTS * hand["committed"], _PARTS * real.level
        settle(hand, real.rules, game.deck, 0, 0.0, np.zeros(game.players, np.int64), won)
        return float(won[state.seat]) / _PARTS
