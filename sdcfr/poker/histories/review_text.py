"""A review in the terminal. Whatever comes from a file goes through `printable`."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from pydantic import Field

from games.common.settings import Settings, Whole
from sdcfr.poker.histories.results import HeroTotals, ReviewedDecision, ReviewResult, SkippedHand
from sdcfr.poker.results import ValuedMove
from sdcfr.terminal.result_text import counted, policy_text, printable, value_text

_MOST_REASONS = 10
_METHODS = {"player": "the player", "search": "search", "push_or_fold": "push or fold"}


class ReviewOptions(Settings):
    top: Whole = Field(default=20, ge=0)


def review_text(result: ReviewResult, shown: int) -> str:
    lines = [line for one in result.decisions[:shown] for line in _decision(one, result.big_blind)]
    if left := len(result.decisions[shown:]):
        lines += [f"{counted(left, 'more decision')} left out: raise --top, or use --json.", ""]
    hands, decisions = counted(result.hands, "hand"), counted(len(result.decisions), "decision")
    judge, judged = (
        policy_text(result.policy, result.iteration),
        [one.judged for one in result.decisions],
    )
    lines.append(f"Reviewed {hands} by {judge}, and judged {sum(judged):,} of {decisions}.")
    lines += map(_totals, result.totals)
    lines += _methods(result.decisions)
    if result.skipped:
        lines += _skipped(result.skipped)
    return "\n".join(map(printable, lines))


def _decision(decision: ReviewedDecision, big_blind: int) -> Iterator[str]:
    lost = f"{decision.blinds_lost:.2f}" + f" ± {decision.ci95:.2f}" * (decision.ci95 > 0.005)
    cost = f"Lost {lost} bb ({_money(decision.money_lost, decision.currency)})"
    cost = cost if decision.blinds_lost else "No loss" if decision.judged else "Not judged"
    yield f"{cost}: {decision.hero} in hand {decision.hand} of {decision.file}"
    yield f"  {decision.spot}"
    if not decision.method:
        yield f"    {_label(decision.moves[0])}  <- played"
    for place, move in enumerate(decision.moves if decision.method else []):
        ev, ci95 = (None if one is None else one / big_blind for one in (move.ev, move.ci95))
        mark = "  <- played" * (place == decision.played)
        yield f"    {_label(move):<16}{move.probability:>7.1%}   EV {value_text(ev, ci95)} bb{mark}"
    if decision.rare:
        who = "solve" if decision.method == "push_or_fold" else "player"
        yield f"  The {who} almost never makes this move."
    yield from (f"  {note}" for note in decision.notes)
    yield ""


def _label(move: ValuedMove) -> str:
    return move.kind if move.to is None else f"{move.kind} to {move.to:,}"


def _totals(totals: HeroTotals) -> str:
    if not (judged := totals.decisions - totals.not_judged):
        return f"No decision of {totals.hero} was judged, so any loss is unknown."
    money = " and ".join(_money(lost, currency) for currency, lost in totals.money_lost.items())
    unknown = f" What was lost in the other {totals.not_judged:,} is unknown."
    return (
        f"{totals.hero} lost {totals.blinds_lost:,.2f} bb ({money}) in"
        f" {counted(judged, 'judged decision')}, or"
        f" {100 * totals.blinds_lost / totals.hands:,.1f} bb in 100 hands."
    ) + unknown * bool(totals.not_judged)


def _methods(decisions: list[ReviewedDecision]) -> Iterator[str]:
    methods = Counter(one.method for one in decisions if one.method)
    if counts := [f"{n:,} by {_METHODS[method]}" for method, n in methods.most_common()]:
        yield f"Decisions valued: {', '.join(counts)}."
    for reason, n in Counter(one.notes[0] for one in decisions if not one.method).most_common():
        yield f"No values for {counted(n, 'decision')}: {reason}"


def _money(amount: float, currency: str) -> str:
    if len(currency) == 1:
        return f"{currency}{amount:,.2f}"
    return f"{amount:,.2f} {currency or 'chips'}"


def _skipped(skipped: list[SkippedHand]) -> Iterator[str]:
    by_reason = defaultdict(list)
    for one in skipped:
        by_reason[one.reason].append(one)
    yield f"Skipped {len(skipped):,}:"
    for first, *others in sorted(by_reason.values(), key=len, reverse=True)[:_MOST_REASONS]:
        where = f"hand {first.hand} of " * bool(first.hand) + first.file
        yield f"  {where}{f' and {len(others):,} more' * bool(others)}: {first.reason}"
    if len(by_reason) > _MOST_REASONS:
        yield "  --json has the other reasons."
