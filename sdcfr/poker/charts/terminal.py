"""A poker query's answer in the terminal, with the 13 x 13 grid for a whole range."""

import math
import sys
from collections.abc import Sequence
from itertools import accumulate

from rich.text import Text

from games.poker.spelling import amount_text
from sdcfr.poker.charts.layout import colours, grid
from sdcfr.poker.results import MoveResult, PokerQueryResult, ValuedMove
from sdcfr.results import HandResult, QueryResult
from sdcfr.terminal.query_text import QueryText
from sdcfr.terminal.result_text import value_text

_CELL = 5
_ABSENT = 0.005  # a hand that gets here less often is left out of the grid


class RangeText(QueryText):
    def show(self) -> None:
        result, added, say = self.result, vars(self.result), self.console.print
        if "range" in added and "ev" not in added:  # alone on stdout, for a file or another program
            print(*result.notes, sep="\n", end="\n" * bool(result.notes), file=sys.stderr)
            print(added["range"])
            return
        self.palette, labels = colours(result.actions), result.actions
        whole_range = len(result.hands) > 1
        self.show_spot(", with its whole range" * whole_range)
        if isinstance(result, PokerQueryResult):
            stacks = " and ".join(map(amount_text, result.stacks))
            pot, to_call = amount_text(result.pot), amount_text(result.to_call)
            say(f"pot {pot}, to call {to_call}, stacks {stacks}")
            labels = [
                _label(*one, result.to_call) for one in zip(labels, result.moves, strict=True)
            ]
        if whole_range:
            say(_grid(result, self.palette if self.coloured else None))
        values = (
            _ev_column(added["moves"], pot=added.get("pot", 1))
            if "ev" in added
            else [""] * len(labels)
        )
        self.show_actions(labels, values, least_bar=whole_range)
        if whole_range and not self.coloured:
            letters = ", ".join(f"{_letter(one, result.actions)} {one}" for one in result.actions)
            say(f"A cell has the likeliest action ({letters}) and its percentage.")
            if len(result.hands[0].hand) > 1:
                say("Suited hands are above the diagonal.")
        if whole_range and any(hand.reach < _ABSENT for hand in result.hands):
            say(f"Hands shown {'dim' if self.coloured else 'as a dot'} (almost) never get here.")
        if "ev" in added:
            how = "estimated" if added["ci95"] is None else "sampled, 95%"
            how = "exact" if added["exact"] else how
            equity = "" if added["equity"] is None else f", equity {added['equity']:.1%}"
            value = _ev_text(added["ev"], added["ci95"], pot=added.get("pot", 1))
            say(f"EV {value} chips ({how}){equity}")
        if "range" in added:
            say(added["range"])


def _ev_text(value: float | None, ci95: float | None, pot: float) -> str:
    if pot < 1 and value is not None and ci95 == 0:  # two decimals would hide the differences
        places = 3 - math.floor(math.log10(pot))
        return f"{round(value, places) or 0:+.{places}f}"
    return value_text(value, ci95)


def _ev_column(moves: Sequence[ValuedMove], pot: float) -> list[str]:
    texts = [_ev_text(move.ev, move.ci95, pot) for move in moves]
    return [f"EV {text:>{max(map(len, texts))}}  " for text in texts]


def _label(action: str, move: MoveResult, to_call: float) -> str:
    if move.to is None:
        return f"call {amount_text(to_call)}" if move.kind == "call" else move.kind
    chips = f"{'bet' if move.kind == 'bet' else 'raise to'} {amount_text(move.to)}"
    return chips if action == "raise" else f"{chips} ({action})"


def _grid(result: QueryResult, palette: Sequence[str] | None) -> Text:
    hands = {hand.hand: hand for hand in result.hands}
    rows, text = grid(list(hands)), Text("\n")
    if not palette:
        heads = [hand[0] for hand in rows[0]] if len(rows) == 1 else [one[1] for one in rows[0]]
        text.append("  " + "".join(f"{head:^{_CELL + 1}}" for head in heads).rstrip() + "\n")
    for place, row in enumerate(rows):
        text.append("" if palette else f"{row[place][0] if len(rows) > 1 else '':<2}")
        for name in row:
            hand = hands.get(name)
            if hand is None or hand.reach < _ABSENT:
                text.append(f"{name if palette else '.':^{_CELL}}", "dim")
            elif palette:
                text.append(_coloured_cell(hand, palette))
            else:
                text.append(_plain_cell(hand, result.actions))
            text.append(" ")
        text.rstrip()
        text.append("\n")
    return text


def _coloured_cell(hand: HandResult, palette: Sequence[str]) -> Text:
    cell, edges = Text(), list(accumulate(hand.probabilities))[:-1]
    for place, letter in enumerate(f"{hand.hand:^{_CELL}}"):
        action = sum(edge <= (place + 0.5) / _CELL for edge in edges)
        cell.append(letter, f"bright_white on {palette[action]}")
    return cell


def _plain_cell(hand: HandResult, actions: Sequence[str]) -> str:
    chance, best = max(zip(hand.probabilities, actions, strict=True))
    return f"{f'{_letter(best, actions)}{100 * chance:.0f}':^{_CELL}}"


def _letter(action: str, actions: Sequence[str]) -> str:
    raises = [name for name in actions if name.startswith("raise")]
    return "rRsStTuUvVwW"[raises.index(action)] if action in raises else action[0]
