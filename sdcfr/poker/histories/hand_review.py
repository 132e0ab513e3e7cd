"""Going through files of hands, and gathering the verdicts and the hands that were skipped."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from hashlib import sha256
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from cfr.parallel import Threads, usable_cores
from cfr.policies.policy import Policy
from games.common.errors import UsageError
from games.game import Report
from games.poker.engine.cards import card_names
from games.poker.game import Poker
from games.poker.notation.moves import moves_text
from sdcfr.poker.histories.files import written_hands
from sdcfr.poker.histories.judges import Judgement, Judges, Views
from sdcfr.poker.histories.recorded_hand import Course
from sdcfr.poker.histories.results import HeroTotals, ReviewedDecision, ReviewResult, SkippedHand
from sdcfr.poker.queries import number
from sdcfr.poker.results import ValuedMove

_NAMES_LISTED = 12
_HANDS_AT_ONCE = 200


class _Waiting(NamedTuple):
    """A hand that is still to be judged."""

    views: Views
    judged: dict[int, int]  # for each hero's seat, how many of its moves an earlier record had
    is_new: bool
    file: str
    name: str


class HandReview:
    def __init__(self, policy: Policy, hero: str | None, deals: int | None) -> None:
        assert isinstance(policy.game, Poker)
        self._policy, self._game, self._hero = policy, policy.game, hero
        self._judges = Judges(policy, deals)
        self._decisions: list[ReviewedDecision] = []
        self._skipped: list[SkippedHand] = []
        self._hands, self._found = 0, 0
        self._hands_of, self._seen = Counter[str](), Counter[str]()
        self._courses = defaultdict[Hashable, list[tuple[Course, list[int]]]](list)

    def add(self, files: Sequence[Path], report: Report) -> None:
        def judge(
            job: tuple[_Waiting | SkippedHand, float],
        ) -> list[ReviewedDecision] | SkippedHand:
            if isinstance(one := job[0], SkippedHand):
                return one
            try:
                return self._judge(one)
            except UsageError as error:
                return SkippedHand(one.file, one.name, str(error))

        waiting, threads = self._read(files), Threads(usable_cores())
        while jobs := list(islice(waiting, _HANDS_AT_ONCE)):
            for (one, done), found in zip(jobs, threads.map("", judge, jobs), strict=True):
                if isinstance(found, SkippedHand):
                    self._skipped.append(found)
                elif isinstance(one, _Waiting):
                    self._decisions += found
                    self._hands += one.is_new
                    new = (seat for seat, moves in one.judged.items() if moves < 0)
                    self._hands_of.update(one.views.main.names[seat] for seat in new)
                report("reviewing", done)

    def _read(self, files: Sequence[Path]) -> Iterator[tuple[_Waiting | SkippedHand, float]]:
        """Each with the share of the work that is done after it."""
        for place, file in enumerate(files):
            try:
                hands = written_hands(file)
            except UsageError as error:
                yield SkippedHand(str(file), "", str(error)), (place + 1) / len(files)
                continue
            self._found += len(hands)
            alike = Counter[bytes]()
            for count, hand in enumerate(hands, 1):
                done = (place + count / len(hands)) / len(files)
                try:
                    views = self._judges.views(history := hand.read(), self._hero)
                    # Without a number, hands in one file may be alike by chance.
                    alike[fields := sha256(repr(history).encode()).digest()] += 1
                    identity = views.main.number or (fields, alike[fields])
                    yield self._admit(views, identity, str(file), hand.number), done
                except UsageError as error:
                    yield SkippedHand(str(file), hand.number, str(error)), done

    def result(self) -> ReviewResult:
        if not self._found:
            why = "".join(f"; {first.file}: {first.reason}" for first in self._skipped[:1])
            raise UsageError(f"found no hands{why}")
        if self._hero is not None and self._seen and not self._seats(dict(enumerate(self._seen))):
            names = ", ".join(repr(name) for name, _ in self._seen.most_common(_NAMES_LISTED))
            raise UsageError(f"no hand has {self._hero!r}. The most frequent players are {names}")
        decisions = sorted(
            self._decisions,
            key=lambda one: (-one.blinds_lost, not one.method, one.judged, not one.rare),
        )
        by_hero = defaultdict(list)
        for decision in decisions:
            by_hero[decision.hero].append(decision)
        totals = [_totals(hero, n, by_hero[hero]) for hero, n in self._hands_of.most_common()]
        facts = self._policy.name, self._policy.iteration, self._game.parameters.big_blind
        return ReviewResult(*facts, self._hands, totals, decisions, self._skipped)

    def _admit(self, views: Views, identity: Hashable, file: str, name: str) -> _Waiting:
        hand = views.main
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
        views = self._judges.for_heroes(views, [hand.places[seat] for seat in seats])
        records.append((hand.course, seats))
        return _Waiting(views, judged, not same, file, name)

    def _seats(self, names: dict[int, str]) -> list[int]:
        """The hero's. Letter case counts only between two who have the name."""
        hero = str(self._hero)
        alike = [seat for seat, name in names.items() if name.casefold() == hero.casefold()]
        return [seat for seat in alike if names[seat] == hero][:1] or alike[:1]

    def _judge(self, waiting: _Waiting) -> list[ReviewedDecision]:
        places = waiting.views.main.places
        return [
            self._decision(waiting, judgement)
            for seat, first_move in waiting.judged.items()
            for judgement in self._judges.judgements(waiting.views, places[seat], first_move)
        ]

    def _decision(self, waiting: _Waiting, judgement: Judgement) -> ReviewedDecision:
        (hand, real, made, verdict, method), blind = judgement, self._game.parameters.big_blind
        cards, chances = (hand.holes[real.seat], *hand.board(real.round)), verdict.strategy.tolist()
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
        return ReviewedDecision(
            file=waiting.file,
            hand=waiting.name,
            hero=hand.names[real.seat],
            spot=" ".join([*map(card_names, cards), *moves_text(real)]),
            stacks=hand.stacks,
            moves=moves,
            played=verdict.moves.index(made),
            blinds_lost=verdict.lost / blind,
            ci95=verdict.ci95 / blind,
            money_lost=verdict.lost / blind * hand.big_blind,
            currency=hand.currency,
            notes=verdict.notes,
            judged=verdict.is_judged,
            rare=verdict.is_rare,
            method=method,
        )


def _totals(hero: str, hands: int, decisions: Sequence[ReviewedDecision]) -> HeroTotals:
    money = defaultdict[str, float](float)
    for decision in decisions:
        money[decision.currency] += decision.money_lost
    blinds = sum(decision.blinds_lost for decision in decisions)
    not_judged = sum(not decision.judged for decision in decisions)
    return HeroTotals(hero, hands, len(decisions), blinds, dict(money), not_judged)
