"""Random flops and turns between the ranges of a six-handed cash game, for judging `--fast`."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from cfr.poker.solver.by_ranges import RangeSolver
from games.poker.engine.cards import card_name, deck_of
from games.poker.spot.game import SpotGame
from games.poker.spot.parameters import ROUNDS, SEATS, Spot


class Pot(NamedTuple):
    name: str
    oop: str
    ip: str
    depths: tuple[float, float]  # in pots


_POTS = (
    Pot(
        "button raises, big blind calls",
        "88-22,A9s-A6s,A3s-A2s,KTs-K2s,QTs-Q2s,J9s-J4s,T8s-T6s,97s-96s,86s-85s,75s-74s,64s-63s,"
        "53s,43s,AJo-A4o,KJo-K8o,QJo-Q9o,JTo-J9o,T9o,98o:0.5,T9s:0.4,87s:0.5,76s:0.5,65s:0.5",
        "22+,A2s+,K2s+,Q4s+,J6s+,T6s+,96s+,86s+,75s+,65s,54s,A4o+,K9o+,Q9o+,J9o+,T9o,K8o:0.5",
        (5, 18),
    ),
    Pot(
        "small blind re-raises the button",
        "77+,66:0.5,A9s+,A5s-A4s,KTs+,K9s:0.5,QTs+,JTs,T9s:0.7,AJo+,KQo,ATo:0.3,KJo:0.3",
        "JJ:0.5,TT-33,AQs-A7s,A5s-A4s,K9s+,Q9s+,J9s+,T8s+,98s,87s,76s,65s,54s,AQo-AJo,KQo,AA:0.2",
        (2, 6),
    ),
    Pot(
        "first seat raises, big blind calls",
        "JJ-22,AQs-A2s,KJs-K5s,QJs-Q8s,JTs-J8s,T9s-T7s,98s-97s,87s-86s,76s-75s,65s-64s,54s-53s,"
        "43s,AQo-ATo,KQo-KJo,QJo,JTo:0.5",
        "66+,55:0.4,A3s+,K9s+,K8s:0.5,QTs+,Q9s:0.5,JTs,T9s:0.6,65s:0.3,AJo+,ATo:0.6,KQo,KJo:0.5",
        (5, 18),
    ),
    Pot(
        "button re-raises the cutoff",
        "JJ:0.4,TT-55,44:0.4,AQs-A9s,A5s:0.5,KTs+,QTs+,JTs,T9s,98s:0.5,87s:0.5,76s:0.5,AQo:0.6",
        "TT+,99:0.5,88:0.3,ATs+,A5s-A3s,A8s:0.4,KTs+,K9s:0.4,QJs,JTs:0.5,AQo+,AJo:0.5,KQo:0.6",
        (1, 5),
    ),
)
_FIRST_BETS = (["33%"], ["50%"], ["25%", "67%"], ["33%", "125%"], ["33%", "75%"])
_LATER_BETS = (["50%"], ["67%"], ["75%"], ["100%"], ["125%"], ["40%", "100%"], ["67%", "150%"])
_POT = 600


def real_spots(cards: int, seed: int, most_bytes: float) -> Iterator[tuple[str, Spot]]:
    """Each with the first of its menus that the exact solver holds in so many bytes."""
    rng, deck = np.random.default_rng([cards, seed]), deck_of(13, 4)
    while True:
        for pot in _POTS:
            board = "".join(map(card_name, rng.permutation(deck)[:cards].tolist()))
            stack = round(_POT * math.exp(rng.uniform(*np.log(pot.depths))))
            spots = [
                Spot(board=board, pot=_POT, stack=stack, oop=pot.oop, ip=pot.ip, **menus)
                for menus in _menus(ROUNDS[cards - 3 :], rng)
            ]
            yield pot.name, next((one for one in spots if _bytes(one) <= most_bytes), spots[-1])


def _menus(rounds: tuple[str, ...], rng: np.random.Generator) -> Iterator[dict[str, Any]]:
    """The richest first. Sizes and raises are cut from the last round back."""
    bets = {rounds[0]: _FIRST_BETS[rng.integers(len(_FIRST_BETS))]}
    bets |= {later: _LATER_BETS[rng.integers(len(_LATER_BETS))] for later in rounds[1:]}
    raises = dict.fromkeys(rounds, str(rng.choice(["2.5x", "3x", "60%", "100%"])))

    def menus() -> dict[str, Any]:
        return {
            "bets": {seat: dict(bets) for seat in SEATS},
            "raises": {seat: dict(raises) for seat in SEATS},
        }

    yield menus()
    for later in rounds[:0:-1]:
        bets[later] = bets[later][-1:]
        yield menus()
    for later in rounds[:0:-1]:
        raises[later] = ""
        yield menus()
    bets[rounds[0]], raises[rounds[0]] = bets[rounds[0]][-1:], "150%"
    yield menus()


def _bytes(spot: Spot) -> int:
    return sum(RangeSolver(SpotGame(spot)).size(0).bytes)
