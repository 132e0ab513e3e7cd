"""Results as the commands print them."""

from collections.abc import Sequence

from sdcfr.results import (
    BoundResult,
    ChronicleResult,
    EvalResult,
    LeagueResult,
    MatchResult,
    ModelResult,
    PredictionResult,
)

_METHODS = {"lbr": "local best response", "learned": "learned best response"}


def evaluation_text(result: EvalResult | BoundResult, method: str = "exact") -> str:
    unit, values = result.unit, ", ".join(figure(value, "+") for value in result.value)
    lines = {"policy": policy_text(result.policy, result.iteration)}
    if isinstance(result, BoundResult):
        bound = interval(result.lower_bound, result.ci95, sign="")
        lines["lower bound"] = f"{bound} {unit} (the mean over seats, 95%)"
        lines["method"] = f"{_METHODS[method.strip().lower()]}, {result.hands:,} hands"
        lines["value by seat"] = f"{values} {unit} (sampled)"
    elif isinstance(result, PredictionResult):
        bouts = f"on {result.bouts:,} held-out bouts (95%)"
        lines["accuracy"] = f"{result.accuracy:.1%} ± {result.ci95:.1%} {bouts}"
        lines["always red"] = f"{result.always_red:.1%}"
        lines["mean reward"] = values
    elif len(result.value) == 1:
        optimum = result.value[0] + result.nash_conv
        share = f" ({result.value[0] / optimum:.3%} of the optimum)" if optimum > 0 else ""
        lines["value"] = f"{figure(result.value[0])} {unit}{share}"
        lines["optimum"] = f"{figure(optimum)} {unit} (exact)"
        lines["NashConv"] = f"{figure(result.nash_conv)} {unit} (the distance between them)"
    else:
        mean = figure(result.exploitability)
        lines["exploitability"] = f"{mean} {unit} (exact, the mean over seats)"
        lines["NashConv"] = f"{figure(result.nash_conv)} {unit} (the sum over seats)"
        lines["value by seat"] = f"{values} {unit}"
    if isinstance(result, ModelResult) and result.answers:
        lines["invalid answers"] = f"{result.invalid_answers:,} of {result.answers:,}"
    return "\n".join(f"{name:<16}{text}" for name, text in lines.items())


def match_text(players: Sequence[str], result: MatchResult) -> str:
    lines = [
        f"Winnings for each seat in {result.unit}, from {result.hands:,} duplicate hands (95%):"
    ]
    if isinstance(result, ChronicleResult):
        lines = [
            f"Episode {number}: score {one['score']:.1f}, {one['centres']} centres"
            + ", won" * bool(one["won"])
            for number, one in enumerate(result.episodes, 1)
        ]
        lines.append(
            f"Win rate {result.win_rate:.1%}, and {result.centres:.2f} centres at the end."
        )
        lines.append(f"Mean score for each seat, from {result.hands:,} episodes (95%):")
    for place, player in enumerate(players):
        iteration, ci95, invalid = (
            result.iteration[place],
            result.ci95[place],
            result.invalid_answers[place],
        )
        which = "" if iteration is None else f" ({policy_text(result.policy[place], iteration)})"
        which += f" ({invalid:,} invalid answers)" if invalid else ""
        left, right = interval(result.mean[place], ci95 or 0).split(" ± ")
        lines.append(f"{left:>11} ± {'?' if ci95 is None else right:<7} {player}{which}")
    return "\n".join(lines)


def league_text(result: LeagueResult) -> str:
    board = [["", "player", "rating (95%)", "blocks"]] + [
        [str(place), one.name, f"{one.rating:.1f} ± {one.ci95:.1f}", f"{one.blocks:,}"]
        for place, one in enumerate(result.players, 1)
    ]
    winnings = [["", "", *(row[0] for row in board[1:])]]
    for row, means, widths in zip(board[1:], result.mean, result.ci95, strict=True):
        pairs = zip(means, widths, strict=True)
        cells = ["" if mean is None else interval(mean, width or 0) for mean, width in pairs]
        winnings.append([*row[:2], *cells])
    heading = f"What each row wins against each column, in {result.unit} (95%):"
    ending = f"A block is {result.hands:,} duplicate hands. They are kept in {result.log}"
    return "\n".join([_columns(board), "", heading, _columns(winnings), "", ending])


def policy_text(policy: str, iteration: int | None) -> str:
    return policy if iteration is None else f"{policy}, after iteration {iteration:,}"


def figure(value: float, sign: str = "") -> str:
    """A game's own payoffs may be of any size."""
    small = 1e-9 < abs(value) < 0.1
    return f"{value:{sign}.3g}" if small else f"{value:{sign}.2f}"


def interval(mean: float, ci95: float, sign: str = "+") -> str:
    places = 1 + sum(0 < ci95 < 10.0**-power for power in range(5))
    return f"{mean:{sign}.{places}f} ± {ci95:.{places}f}"


def _columns(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "   ".join(
            cell.ljust(width) if place == 1 else cell.rjust(width)
            for place, (cell, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in rows
    )
