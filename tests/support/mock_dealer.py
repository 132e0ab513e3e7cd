"""A dealer for the ACPC protocol on loopback. PokerKit keeps its rules, and plays the others."""

import socket
import threading
from contextlib import contextmanager

import numpy as np

from tests.support.pokerkit_twin import Twin


@contextmanager
def serving(conversation):
    """Yields the port. The conversation gets functions that send and receive a line."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(120)

        def serve():
            connection, _ = server.accept()
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            with connection, connection.makefile(newline="\n") as lines:
                assert lines.readline() == "VERSION:2.0.0\r\n"
                conversation(lambda text: connection.sendall(text.encode()), lines.readline)

        thread = threading.Thread(target=serve, daemon=True)
        thread.start()
        yield server.getsockname()[1]
        thread.join()


class Table:
    def __init__(self, game, hands, stacks=None):
        self.game, self.hands, self.stacks = game, hands, stacks
        self.won, self.rng = 0, np.random.default_rng(0)

    def __call__(self, send, receive):
        send("# a comment\r\n")
        for number in range(self.hands):
            twin = Twin(self.game, self.game.start(self.rng.random(1)), self.stacks)
            self._play(twin, number, number % self.game.players, send, receive)

    def _play(self, twin, number, position, send, receive):
        state, betting, street, folded = twin.state, "", 0, set()
        while True:
            is_shown = not state.status and len(folded) + 1 < len(twin.order)
            now = 3 if is_shown else state.street_index or street
            betting, street = betting + "/" * (now - street), now
            holes = [
                twin.holes[seat] * (index == position or (is_shown and index not in folded))
                for index, seat in enumerate(twin.order)
            ]
            cards = "/".join(["|".join(holes), *twin.boards[1 : street + 1]])
            send((message := f"MATCHSTATE:{position}:{number}:{betting}:{cards}") + "\r\n")
            if not state.status:
                self.won += state.payoffs[position]
                return
            actor = state.actor_index
            earlier = state.starting_stacks[actor] - state.stacks[actor] - state.bets[actor]
            is_limit = self.game.parameters.betting == "limit"
            if actor == position:
                echo, _, move = receive().removesuffix("\r\n").rpartition(":")
                assert echo == message
                assert move == "r" or not is_limit or len(move) == 1
                name = {"f": "fold", "c": "call", "r": "raise"}[move[0]]
                amount = int(move[1:]) - earlier if move[1:] else None
            else:
                name, amount = twin.random_move(self.rng)
            betting += name[0] + (str(amount + earlier) if amount and not is_limit else "")
            folded |= {actor} if name == "fold" else set()
            twin.take(name, amount)
