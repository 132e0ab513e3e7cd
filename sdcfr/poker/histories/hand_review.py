"""Going through files of hands, and gathering the verdicts and the hands that were skipped."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from hashlib import sha256
from pathlib import Path

from cfr.parallel import Threads
from cfr.poker.search.searcher import at_table
from cfr.poker.study.analyst import Analyst, Critic, Effort
from cfr.policies.policy import Policy
from games.common.errors import UsageError
from games.game import Report
from games.poker.engine.cards import card_names
from games.poker.game import Poker
from games.poker.notation.moves import moves_text
from games.poker.notation.notes import stack_notes
from sdcfr.poker.histories.files import written_hands
from sdcfr.poker.histories.recorded_hand import Course, RecordedHand
from sdcfr.poker.queries import number
from sdcfr.poker.results import HeroTotals, ReviewedDecision, ReviewResult, SkippedHand, ValuedMove

_EFFORT = Effort(work=2e7, deals_a_hand=400)
_OTHER_DEPTH = 4  # times as deep as the player's game, or as short
_NAMES_LISTED = 12


class HandReview:
    def __init__(self, policy: Policy, hero: str | None, deals: int | None) -> None:
        assert isinstance(policy.game, Poker)
        self._policy, self._game, self._hero = policy, policy.game, hero
        self._notes = list(policy.notes)
        self._critic = Critic(Analyst(policy, _EFFORT._replace(deals=deals), Threads()))
        self._decisions: list[ReviewedDecision] = []
        self._skipped: list[SkippedHand] = []
        self._hands, self._found = 0, 0
        self._hands_of, self._seen = Counter[str](), Counter[str]()
        self._courses = defaultdict[Hashable, list[tuple[Course, list[int]]]](list)

    def add(self, files: Sequence[Path], report: Report) -> None:
        for place, file in enumerate(files):
            try:
                hands = written_hands(file)
            except UsageError as error:
                self._skipped.append(SkippedHand(str(file), "", str(error)))
                continue
            self._found += len(hands)
            alike = Counter[bytes]()
            for done, hand in enumerate(hands, 1):
                try:
                    recorded = RecordedHand(self._game, history := hand.read())
                    # Without a number, hands in one file may be alike by chance.
                    alike[fields := sha256(repr(history).encode()).digest()] += 1
                    identity = recorded.number or (fields, alike[fields])
                    self._add(recorded, identity, str(file), hand.number)
                except UsageError as error:
                    self._skipped.append(SkippedHand(str(file), hand.number, str(error)))
                report("reviewing", (place + done / len(hands)) / len(files))

    def result(self) -> ReviewResult:
        if not self._found:
            why = "".join(f"; {first.file}: {first.reason}" for first in self._skipped[:1])
            raise UsageError(f"found no hands{why}")
        if self._hero is not None and self._seen and not self._seats(dict(enumerate(self._seen))):
            names = ", ".join(repr(name) for name, _ in self._seen.most_common(_NAMES_LISTED))
            raise UsageError(f"no hand has {self._hero!r}. The most frequent players are {names}")
        decisions = sorted(self._decisions, key=lambda one: -one.blinds_lost)
        by_hero = defaultdict(list)
        for decision in decisions:
            by_hero[decision.hero].append(decision)
        totals = [_totals(hero, n, by_hero[hero]) for hero, n in self._hands_of.most_common()]
        facts = self._policy.name, self._policy.iteration, self._game.parameters.big_blind
        return ReviewResult(*facts, self._hands, totals, decisions, self._skipped)

    def _add(self, hand: RecordedHand, identity: Hashable, file: str, name: str) -> None:
        self._seen.update(hand.names.values())
        seats = hand.dealt if self._hero is None else self._seats(hand.names)
        if self._hero is not None and not seats:
            raise UsageError("the hero is not in it")
        if not seats or any(seat not in hand.holes for seat in seats):
            raise UsageError("the hero's cards are not known")
        # Numbers start again in each session of some programs, so the hands must agree too.
        records = self._courses[identity, *hand.names.values(), *hand.stacks]
        same = [(course, heroes) for course, heroes in records if course.agrees_with(hand.course)]
        judged = {
            seat: max((len(course.moves) for course, heroes in same if seat in heroes), default=-1)
            for seat in seats
        }
        if min(judged.values()) >= len(hand.course.moves):
            raise UsageError("it was already reviewed")
        self._decisions += list(self._judge(hand, judged, file, name))
        self._hands_of.update(hand.names[seat] for seat in seats if judged[seat] < 0)
        self._hands += not same
        records.append((hand.course, seats))

    def _seats(self, names: dict[int, str]) -> list[int]:
        """The hero's. Letter case counts only between two who have the name."""
        hero = str(self._hero)
        alike = [seat for seat, name in names.items() if name.casefold() == hero.casefold()]
        return [seat for seat in alike if names[seat] == hero][:1] or alike[:1]

    def _judge(
        self, hand: RecordedHand, judged: dict[int, int], file: str, name: str
    ) -> Iterator[ReviewedDecision]:
        """For each hero's seat, `judged` is how many of the hand's moves an earlier record had."""
        table, player = self._game.parameters, at_table(self._policy)
        self._require_depth(hand, list(judged))
        for place, (real, made) in enumerate(hand.real.played):
            if real.seat not in judged or place < judged[real.seat]:
                continue
            board, hole = hand.board(real.round), hand.holes[real.seat]
            verdict = self._critic.verdict(real, board, hole, made)
            chances = verdict.strategy.tolist()
            moves = [
                ValuedMove(
                    real.kind_of(to),
                    real.round_total(to),
                    chance,
                    *map(number, value),
                    total=real.round_total(to) and to,
                )
                for to, chance, value in zip(verdict.moves, chances, verdict.values, strict=True)
            ]
            yield ReviewedDecision(
                file=file,
                hand=name,
                hero=hand.names[real.seat],
                spot=" ".join([*map(card_names, (hole, *board)), *moves_text(real)]),
                stacks=hand.stacks,
                moves=moves,
                played=verdict.moves.index(made),
                blinds_lost=verdict.lost / table.big_blind,
                ci95=verdict.ci95 / table.big_blind,
                money_lost=verdict.lost / table.big_blind * hand.big_blind,
                currency=hand.currency,
                notes=stack_notes(self._game.rules, real) * (not player.searches(real.start_of(0)))
                + verdict.notes
                + self._notes,
            )

    def _require_depth(self, hand: RecordedHand, seats: list[int]) -> None:
        """Stacks hardly matter in limit poker, nor where the hand is solved from its start."""
        if at_table(self._policy).searches((*hand.real.earlier, hand.real)[0]):
            return
        table = self._game.parameters
        trained = sorted(table.stacks)[-2] / table.big_blind
        for seat in seats if table.betting != "limit" else []:
            others = (hand.stacks[other] for other in hand.names if other != seat)
            depth = min(hand.stacks[seat], max(others)) / trained
            if not 1 / _OTHER_DEPTH <= depth <= _OTHER_DEPTH:
                how = "over four times" if depth > 1 else "under a quarter of"
                raise UsageError(f"its effective stack is {how} the player's {trained:g}bb")


def _totals(hero: str, hands: int, decisions: Sequence[ReviewedDecision]) -> HeroTotals:
    money = defaultdict[str, float](float)
    for decision in decisions:
        money[decision.currency] += decision.money_lost
    blinds = sum(decision.blinds_lost for decision in decisions)
    return HeroTotals(hero, hands, len(decisions), blinds, dict(money))
