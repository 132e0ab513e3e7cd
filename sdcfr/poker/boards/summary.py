"""What is kept of one board's solution, and the mean of many."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from games.game import Doubles, Floats
from games.poker.engine.cards import card_names
from games.poker.notation.moves import move_text
from games.poker.public.symmetry import Range, share_apart
from games.poker.real.hand import RealHand
from games.poker.real.translation import actions_on_menu
from games.poker.spot.game import SpotGame
from sdcfr.poker.spot_method import SpotMethod
from sdcfr.results import BoardSummary, DecisionSummary


def summarise_board(game: SpotGame, method: SpotMethod) -> BoardSummary:
    """It solves the game."""
    solved = method.solve(game)
    shares, flat = solved.first_round(), solved.tree.flat

    def played(real: RealHand) -> Floats:
        node = solved.tree.decision_after(actions_on_menu(game.rules, real) or ())
        rows = shares[real.seat][flat.row[node] :][: len(real.offers)]
        return rows / rows.sum(axis=0)

    decisions = opening_decisions(RealHand.start(game.rules), game.ranges, played, game.scale)
    percent = None if method.networks else solved.percent_of_pot()
    board, ev = card_names(game.spot.board_mask), game.as_ev(method.value(solved))
    return BoardSummary(board, ev, method.equity(game), percent, decisions)


def opening_decisions(
    start: RealHand,
    ranges: Sequence[Range],
    played: Callable[[RealHand], Floats | Doubles],
    scale: int,
) -> list[DecisionSummary]:
    """A round's decisions up to the answer to its first bet, from the ranges at its start.

    Two seats are live. `played` gives [the offers, the seat's holdings].
    """

    def pairs_in(by_seat: Sequence[Range]) -> float:
        return pairs_of([by_seat[seat] for seat in start.live])

    whole = pairs_in(ranges)

    def from_here(
        real: RealHand, arrived: list[Range], line: list[str]
    ) -> Iterator[DecisionSummary]:
        own, moves, later = arrived[real.seat], dict[str, float](), list[DecisionSummary]()
        here = pairs_in(arrived)
        for total, shares in zip(real.offers.values(), played(real), strict=True):
            move, child, after = move_text(real, total, scale), real.after(total), list(arrived)
            after[real.seat] = own._replace(weights=own.weights * shares)
            moves[move] = pairs_in(after) / here if here else 0.0
            if not (child.is_over or child.opens_round or real.to_call):
                later += from_here(child, after, [*line, move])
        yield DecisionSummary(", ".join(line), real.seat, here / whole, moves)
        yield from later

    return list(from_here(start, list(ranges), []))


def pairs_of(ranges: Sequence[Range]) -> float:
    """The weight of all pairs of hands that share no card."""
    first, second = ranges
    if not (total := second.weights.sum()):
        return 0.0
    return float(first.weights @ share_apart(first.holdings, second) * total)


def mean_of(boards: Sequence[BoardSummary]) -> BoardSummary:
    """Their weights add up to 1. At a decision, each also counts by how often play gets there."""
    weights, decisions = np.array([one.weight for one in boards]), []
    for alike in zip(*(one.decisions for one in boards), strict=True):
        arrived, first = weights * [one.reach for one in alike], alike[0]
        shares = arrived @ [list(one.moves.values()) for one in alike] / (arrived.sum() or 1)
        moves = dict(zip(first.moves, shares.tolist(), strict=True))
        decisions.append(DecisionSummary(first.line, first.seat, float(arrived.sum()), moves))
    percents = [one.percent_of_pot for one in boards if one.percent_of_pot is not None]
    return BoardSummary(
        board="mean",
        ev=(weights @ [one.ev for one in boards]).tolist(),
        equity=(weights @ [one.equity for one in boards]).tolist(),
        percent_of_pot=float(weights @ percents) if percents else None,
        decisions=decisions,
    )
