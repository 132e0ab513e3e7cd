"""A query's answer in the terminal."""

from rich.console import Console
from rich.text import Text

from sdcfr.results import QueryResult
from sdcfr.terminal.result_text import action_colours, policy_text

_BAR = 30


class QueryText:
    def __init__(self, result: QueryResult) -> None:
        self.result, self.palette = result, action_colours(len(result.actions))
        self.console = Console(highlight=False, markup=False, emoji=False, soft_wrap=True)
        self.coloured = self.console.color_system is not None and not self.console.no_color

    def show(self) -> None:
        self.show_spot()
        self.show_actions(self.result.actions, [""] * len(self.result.actions))

    def show_spot(self, holding: str = "") -> None:
        result = self.result
        for note in result.notes:
            self.console.print(note)
        who = f"seat {result.seat} to act{holding} ({policy_text(result.policy, result.iteration)})"
        spot = result.spot.rstrip() or "At the start"
        self.console.print(f"{spot}\n{who}" if "\n" in spot else f"{spot}: {who}")

    def show_actions(self, labels: list[str], values: list[str], least_bar: int = 0) -> None:
        width = max(map(len, labels))
        rows = zip(labels, self.result.probabilities, values, self.palette, strict=True)
        for name, chance, value, colour in rows:
            bar = Text("█" * max(least_bar, round(_BAR * chance)) if self.coloured else "", colour)
            line = Text.assemble(f"{name:<{width}} {chance:>7.1%}  {value}", bar)
            line.rstrip()
            self.console.print(line)
