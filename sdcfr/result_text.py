"""Results as the commands print them."""

from collections.abc import Sequence

from sdcfr.results import BoundResult, EvalResult, MatchResult


def evaluation_text(result: EvalResult | BoundResult) -> str:
    unit, values = result.unit, ", ".join(f"{value:+.2f}" for value in result.value)
    lines = {"policy": _policy_text(result.policy, result.iteration)}
    if isinstance(result, EvalResult):
        lines["exploitability"] = f"{result.exploitability:.2f} {unit} (exact, the mean over seats)"
        lines["NashConv"] = f"{result.nash_conv:.2f} {unit} (the sum over seats)"
        lines["value by seat"] = f"{values} {unit}"
    else:
        lines["lower bound"] = (
            f"{result.lower_bound:.1f} ± {result.ci95:.1f} {unit} (the mean over seats, 95%)"
        )
        lines["method"] = f"local best response, {result.hands:,} hands"
        lines["value by seat"] = f"{values} {unit} (sampled)"
    return "\n".join(f"{name:<16}{text}" for name, text in lines.items())


def match_text(players: Sequence[str], result: MatchResult) -> str:
    lines = [
        f"Winnings for each seat in {result.unit}, from {result.hands:,} duplicate hands (95%):"
    ]
    facts = zip(players, result.policy, result.iteration, result.mean, result.ci95, strict=True)
    for player, policy, iteration, mean, ci95 in facts:
        which = "" if iteration is None else f" ({_policy_text(policy, iteration)})"
        lines.append(f"{mean:>+11.1f} ± {ci95:<8.1f}{player}{which}")
    return "\n".join(lines)


def _policy_text(policy: str, iteration: int | None) -> str:
    return policy if iteration is None else f"{policy}, after iteration {iteration:,}"
