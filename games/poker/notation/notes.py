"""What a query says about its game, and about the distance from that to the real hand."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

from games.poker.engine.betting import CALL, Rules
from games.poker.notation.moves import big_blind_of, short_names
from games.poker.notation.spot_words import Move
from games.poker.parameters import Holdem
from games.poker.real.hand import RealHand
from games.poker.real.lines import Line
from games.poker.real.translation import Translation

_FAR_STACKS = 1.5  # times as deep, or as short


def line_text(line: Line) -> str:
    """Such as `rc/c`, or with a bet menu `r0.5 c / all-in`."""
    names, node, words = short_names(line.node.rules), line.node, []
    for (before, after), action in zip(pairwise((*node.earlier, node)), line.actions, strict=True):
        words += [names[action], *"/" * (after.round - before.round)]
    return ("" if "r" in names else " ").join(words)


def translation_notes(translation: Translation, moves: Sequence[Move]) -> list[str]:
    """From the lines that are left, so that they tell what the answer rests on."""
    lines = translation.all_lines
    if translation.is_nearest:
        return [
            "The player's menu cannot follow these moves. It answers for the likest hand that it"
            f" knows: {line_text(lines[0]) or 'the start'}."
        ]
    texts = [move.text for move in moves if move.kind != "slash"]
    names, total = short_names(lines[0].node.rules), sum(line.chance for line in lines)
    shares: dict[tuple[int, float], dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for line in lines:
        for place, size, action in line.readings:
            name = "no raise" if action == CALL else names[action]
            shares[place, size][name] += line.chance / total
    notes = [
        f"Move {place + 1} of the hand is {texts[place]}, and {size:.0%} of the pot is not on the"
        " menu. It is translated as "
        + " and as ".join(f"{name} {share:.0%}" for name, share in sorted(read.items()))
        + " of the time."
        for (place, size), read in sorted(shares.items())
    ]
    dropped = f"The moves that follow rule out {1 - total:.0%} of the mapping's readings."
    return [*notes, dropped] if total < 0.995 else notes


def stack_notes(trained: Rules, real: RealHand) -> list[str]:
    usual, given = RealHand(trained, real.hands).effective_stack, real.effective_stack
    if 1 / _FAR_STACKS <= given / usual <= _FAR_STACKS:
        return []
    blind = big_blind_of(trained)
    return [
        f"The effective stack of {given / blind:g}bb is far from the {usual / blind:g}bb that the"
        " player was trained with, so its strategy may be poor here."
    ]


def game_notes(game: Holdem) -> Iterator[str]:
    """What a user might take wrongly about a game's results."""
    if game.ranks == 9:
        yield (
            "ranks=9 is not short-deck hold'em: a full house still beats a flush, and A-6-7-8-9 is"
            " no straight."
        )
    if game.payouts:
        blinds = sum(game.stacks) / game.big_blind + sum(game.other_stacks)
        yield (
            "Payoffs are ICM equity, counted in chips. With the game's own stacks, a big blind is"
            f" {sum(game.prizes) / blinds:.4g} of prize money."
        )
    if not game.is_zero_sum:
        yield (
            f"With {'a rake' if game.rake else 'players at other tables'} the game is not zero-sum."
            " Both sides can lose, and nothing guarantees that training finds an equilibrium."
        )
