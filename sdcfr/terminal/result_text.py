"""Results as the commands print them."""

import os
import re
from collections.abc import Mapping, Sequence

from sdcfr.results import (
    BoardsResult,
    BoundResult,
    DeviceResult,
    DryRunResult,
    EvalResult,
    ExploitsResult,
    FastSolveResult,
    FiguresResult,
    LeagueResult,
    Lines,
    LockedResult,
    MatchResult,
    SolveResult,
    SweepResult,
    WinningsResult,
    game_lines,
)

# No two differ by red against green alone.
_COLOURS = ("#2468b4", "#d4622a", "#7b848f", "#6b3f98", "#b08a12", "#22858c", "#c2649a", "#333333")
# With the line breaks beyond ASCII, and the marks that turn the direction of writing.
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Control characters are spelled out, so that no terminal or spreadsheet obeys them."""
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text)


def evaluation_text(
    result: EvalResult
    | BoundResult
    | WinningsResult
    | LockedResult
    | ExploitsResult
    | FiguresResult,
    method: str = "exact",
) -> str:
    lines = {"policy": policy_text(result.policy, result.iteration)}
    if isinstance(result, FiguresResult):
        figures = (f"{name:<15} {value:.6g}" for name, value in result.figures.items())
        return "\n".join([labelled(lines), *figures])
    unit = result.unit
    if facts := game_lines(result):
        lines |= facts
    elif isinstance(result, WinningsResult):
        against = f" against {result.opponent}" if result.opponent else ""
        lines["winnings"] = f"{interval(result.winnings, result.ci95)} {unit}{against} (95%)"
        lines["method"] = _method_text(method, result.hands)
    elif isinstance(result, LockedResult):
        loss = f"{figure(result.locked_loss)} {unit} (the mean over seats)"
        lines["locked loss"] = f"{result.percent_of_pot:.3g}% of the pot, or {loss}"
        bounds = f"best responses put it from {result.at_least:.3g}% to {result.at_most:.3g}%"
        lines["how exact"] = bounds + ", but only roughly, as the game is not zero-sum" * (
            not result.strict
        )
    elif isinstance(result, ExploitsResult):
        for one in result.tricks:
            lines[one.trick] = f"wins {interval(one.winnings, one.ci95)} {unit} (95%)"
        lines["method"] = f"{_method_text(method, result.hands)} for each"
    elif isinstance(result, BoundResult):
        bound = interval(result.lower_bound, result.ci95, sign="")
        lines["lower bound"] = f"{bound} {unit} (the mean over seats, 95%)"
        lines["method"] = _method_text(method, result.hands)
        lines["value by seat"] = f"{_signed(result.value)} {unit} (sampled)"
    else:
        lines |= exact_lines(result)
    if (added := vars(result)).get("answers"):
        lines["invalid answers"] = f"{added['invalid_answers']:,} of {added['answers']:,}"
    return labelled(lines)


def exact_lines(result: EvalResult) -> Lines:
    unit, nash_conv = result.unit, figure(result.nash_conv)
    if len(result.value) > 1:
        mean = figure(result.exploitability)
        return [
            ("exploitability", f"{mean} {unit} (exact, the mean over seats)"),
            ("NashConv", f"{nash_conv} {unit} (the sum over seats)"),
            ("value by seat", f"{_signed(result.value)} {unit}"),
        ]
    optimum = result.value[0] + result.nash_conv
    share = f" ({result.value[0] / optimum:.3%} of the optimum)" if optimum > 0 else ""
    return [
        ("value", f"{figure(result.value[0])} {unit}{share}"),
        ("optimum", f"{figure(optimum)} {unit} (exact)"),
        ("NashConv", f"{nash_conv} {unit} (the distance between them)"),
    ]


def labelled(lines: Mapping[str, str]) -> str:
    return "\n".join(f"{name:<16}{text}" for name, text in lines.items())


def solution_text(result: SolveResult | FastSolveResult | DryRunResult | BoardsResult) -> str:
    if isinstance(result, DryRunResult):
        listed = f"{counted(len(result.lines), 'line')}, through the {result.rounds[-1]}."
        return "\n".join([*result.lines, "", listed, *result.notes])
    if isinstance(result, BoardsResult):
        return _boards_text(result)
    if isinstance(result, SolveResult):
        figures = evaluation_text(result)
    else:
        lines = {"policy": policy_text(result.policy, result.iteration)}
        lines |= spot_lines(result.ev, result.equity, "chips, by the value networks")
        unknown = "not known, as the networks' error adds to it. `eval --method locked` measures it"
        figures = labelled(lines | {"accuracy": unknown} | dict(game_lines(result)))
    return f"{figures}\nSolved in {result.seconds:.1f} seconds, into {result.file}"


def _boards_text(result: BoardsResult) -> str:
    mean = result.mean
    unit = "chips" + ", by the value networks" * (mean.percent_of_pot is None)
    lines = [f"The weighted mean of {counted(len(result.boards), 'board')}:"]
    lines.append(labelled(dict(spot_lines(mean.ev, mean.equity, unit))))
    for decision in mean.decisions:
        moves = ", ".join(f"{move} ({share:.1%})" for move, share in decision.moves.items())
        lines += [f"{decision_name(decision.seat, decision.line)}: {moves}"] * bool(decision.reach)
    solved = f"Solved {counted(result.solved, 'board')} in {result.seconds:.1f} seconds"
    return "\n".join([*lines, f"{solved}. Wrote {result.csv} and {result.page}"])


def decision_name(seat: int, line: str) -> str:
    return ("oop", "ip")[seat] + f" after {line}" * bool(line)


def spot_lines(ev: Sequence[float], equity: Sequence[float], unit: str = "chips") -> Lines:
    return [
        ("EV", f"oop {figure(ev[0])}, ip {figure(ev[1])} {unit}"),
        ("equity", f"oop {equity[0]:.2%}, ip {equity[1]:.2%}"),
    ]


def _method_text(method: str, hands: int) -> str:
    from cfr.evaluators.evaluator import evaluator_named
    from sdcfr.inputs.yaml_source import normal_key

    return f"{evaluator_named(normal_key(method)).title}, {hands:,} hands"


def _signed(values: Sequence[float]) -> str:
    return ", ".join(figure(value, "+") for value in values)


def match_text(players: Sequence[str], result: MatchResult) -> str:
    heading = f"Winnings for each seat in {result.unit}, from {result.hands:,} duplicate hands"
    if facts := game_lines(result):
        heading = f"Mean score for each seat, from {result.hands:,} episodes"
    lines = [*(f"{label}: {text}" for label, text in facts), f"{heading} (95%):"]
    for place, player in enumerate(players):
        iteration, ci95 = result.iteration[place], result.ci95[place]
        invalid = result.invalid_answers[place]
        which = "" if iteration is None else f" ({policy_text(result.policy[place], iteration)})"
        which += f" ({invalid:,} invalid answers)" if invalid else ""
        left, right = interval(result.mean[place], ci95).split(" ± ")
        lines.append(f"{left:>11} ± {right:<7} {player}{which}")
    if None in result.ci95:
        lines.append("An interval needs more deals, and results that differ among them.")
    return "\n".join(map(printable, lines))


def league_text(result: LeagueResult) -> str:
    board = [["", "player", "rating (95%)", "blocks"]] + [
        [str(place), one.name, f"{one.rating:.1f} ± {one.ci95:.1f}", f"{one.blocks:,}"]
        for place, one in enumerate(result.players, 1)
    ]
    winnings = [["", "", *(row[0] for row in board[1:])]]
    for row, means, widths in zip(board[1:], result.mean, result.ci95, strict=True):
        pairs = zip(means, widths, strict=True)
        cells = ["" if mean is None else interval(mean, width) for mean, width in pairs]
        winnings.append([*row[:2], *cells])
    heading = f"What each row wins against each column, in {result.unit} (95%):"
    ending = f"A block is {result.hands:,} duplicate hands. They are kept in {result.log}"
    return "\n".join([_columns(board), "", heading, _columns(winnings), "", ending])


def sweep_text(result: SweepResult) -> str:
    rows = [["seeds", "case", "policy", "measure", "last, with its 95% interval"]]
    for one in result.scores:
        value = figure(one.mean) + ("" if one.ci95 is None else f" ± {figure(one.ci95)}")
        case = case_name(one.case)
        rows.append([str(one.seeds), case, one.policy, one.measure, f"{value} {one.unit}"])
    failures = [f"{run.run} failed: {run.error}. See {run.log}" for run in result.runs if run.error]
    table = [_columns(rows)] if result.scores else []
    written = [f"Wrote {result.csv} and {result.plots}"]
    if files := result.plot_files:
        written.append(f"Drew {counted(len(files), 'plot')} into {os.path.dirname(files[0])}")
    return "\n".join([*table, *map(printable, failures), *written])


def case_name(labels: Mapping[str, str]) -> str:
    words = (label if key == "case" else f"{key}={label}" for key, label in labels.items())
    return printable(", ".join(words)) or "all seeds"


def policy_text(policy: str, iteration: int | None) -> str:
    return policy if iteration is None else f"{policy}, after iteration {iteration:,}"


def action_colours(actions: int) -> list[str]:
    return [_COLOURS[place % len(_COLOURS)] for place in range(actions)]


def counted(number: float, noun: str) -> str:
    return f"{number:,.10g} {noun}{'' if number == 1 else 's'}"


def figure(value: float, sign: str = "") -> str:
    """A game's own payoffs may be of any size."""
    small = 1e-9 < abs(value) < 0.1
    return f"{value:{sign}.3g}" if small else f"{value:{sign}z.2f}"


def interval(mean: float, ci95: float | None, sign: str = "+") -> str:
    if ci95 is None:
        return f"{mean:{sign}z.1f} ± ?"
    places = 1 + sum(0 < ci95 < 10.0**-power for power in range(5))
    return f"{mean:{sign}z.{places}f} ± {ci95:.{places}f}"


def value_text(value: float | None, ci95: float | None) -> str:
    """An exact one has an interval of 0."""
    if value is None:
        return "unknown"
    return interval(value, ci95) if ci95 is None or ci95 > 1e-6 else f"{round(value, 2) or 0:+.2f}"


def _columns(rows: Sequence[Sequence[str]]) -> str:
    rows = [list(map(printable, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "   ".join(
            cell.ljust(width) if place == 1 else cell.rjust(width)
            for place, (cell, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in rows
    )


def device_text(result: DeviceResult) -> str:
    verdict = "agrees" if result.agrees else "DOES NOT agree"
    lines = [
        f"{result.name} {verdict} with the CPU: their updates differ by {result.difference:.1e}.",
        f"{'Seconds an iteration':<22}{'traverse':>9}{'fit':>9}",
    ]
    for name, speed in (("one core", result.cpu), ("one core and device", result.device)):
        lines.append(f"  {name:<20}{speed.traverse:>9.3f}{speed.fit:>9.3f}")
    return "\n".join(lines)
