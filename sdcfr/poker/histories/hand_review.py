"""Going through files of hands, and gathering the verdicts and the hands that were skipped."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from hashlib import sha256
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from cfr.parallel import Threads, usable_cores
from cfr.poker.search.searcher import Solving, at_table
from cfr.poker.solver.range_table import RangeTable
from cfr.poker.study.analyst import Analyst, Effort
from cfr.poker.study.critic import Critic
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
_HANDS_AT_ONCE = 200


class _Waiting(NamedTuple):
    """A hand that is still to be judged."""

    hand: RecordedHand
    judged: dict[int, int]  # for each hero's seat, how many of its moves an earlier record had
    is_new: bool
    file: str
    name: str


class HandReview:
    def __init__(self, policy: Policy, hero: str | None, deals: int | None) -> None:
        assert isinstance(policy.game, Poker)
        self._policy, self._game, self._hero = policy, policy.game, hero
        self._notes = list(policy.notes)
        is_exact = isinstance(policy, RangeTable)
        self._player = at_table(policy).solving(Solving.OFF_MENU if is_exact else Solving.ALL)
        self._critic = Critic(Analyst(self._player, _EFFORT._replace(deals=deals), Threads()))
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
                return list(self._judge(one))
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
                    self._hands_of.update(one.hand.names[seat] for seat in new)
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
                    recorded = RecordedHand(self._game, history := hand.read())
                    # Without a number, hands in one file may be alike by chance.
                    alike[fields := sha256(repr(history).encode()).digest()] += 1
                    identity = recorded.number or (fields, alike[fields])
                    yield self._admit(recorded, identity, str(file), hand.number), done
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
            self._decisions, key=lambda one: (-one.blinds_lost, one.judged, not one.rare)
        )
        by_hero = defaultdict(list)
        for decision in decisions:
            by_hero[decision.hero].append(decision)
        totals = [_totals(hero, n, by_hero[hero]) for hero, n in self._hands_of.most_common()]
        facts = self._policy.name, self._policy.iteration, self._game.parameters.big_blind
        return ReviewResult(*facts, self._hands, totals, decisions, self._skipped)

    def _admit(self, hand: RecordedHand, identity: Hashable, file: str, name: str) -> _Waiting:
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
        self._require_depth(hand, seats)
        records.append((hand.course, seats))
        return _Waiting(hand, judged, not same, file, name)

    def _seats(self, names: dict[int, str]) -> list[int]:
        """The hero's. Letter case counts only between two who have the name."""
        hero = str(self._hero)
        alike = [seat for seat, name in names.items() if name.casefold() == hero.casefold()]
        return [seat for seat in alike if names[seat] == hero][:1] or alike[:1]

    def _judge(self, waiting: _Waiting) -> Iterator[ReviewedDecision]:
        (hand, judged, _, file, name), table, player = waiting, self._game.parameters, self._player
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
                judged=verdict.is_judged,
                rare=verdict.is_rare,
            )

    def _require_depth(self, hand: RecordedHand, seats: list[int]) -> None:
        """Stacks hardly matter in limit poker, nor where the hand is solved from its start."""
        if self._player.searches((*hand.real.earlier, hand.real)[0]):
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
    not_judged = sum(not decision.judged for decision in decisions)
    return HeroTotals(hero, hands, len(decisions), blinds, dict(money), not_judged)
