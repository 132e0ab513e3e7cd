"""Starting the actors of a run, calling them, and giving the EvalMaster its turns."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Concatenate

from arena.pool import Pool
from cfr.algorithms.snapshot import Snapshot
from cfr.networks.spec import IterationStrategy, SavedNetwork
from cfr.parallel import usable_cores
from chief.backends.backend import Actor, Arguments, Backend, Call, Result
from chief.checkpoints import Checkpoint, Checkpoints
from chief.chief import Chief
from chief.run_folder import RunFolder
from chief.settings import Plan, RunSettings
from games.common.errors import UsageError
from workers.eval_master import EvalMaster
from workers.learner import Learner
from workers.reports import EvalReport, Score


@dataclass(frozen=True)
class ChiefLink:
    """The Chief as the EvalMaster's `NetworkSource`, and as the Learners' `Rendezvous`."""

    chief: Actor[Chief]

    def strategies(self, first: int, last: int) -> Sequence[Sequence[IterationStrategy]]:
        return self.chief.submit(Chief.strategies, first, last).result()

    def average(self, iteration: int) -> Sequence[SavedNetwork]:
        return self.chief.submit(Chief.average, iteration).result()

    def post(self, key: str, value: bytes) -> None:
        self.chief.submit(Chief.post, key, value).result()

    def posted(self, seen: int) -> Sequence[tuple[str, bytes]]:
        return self.chief.submit(Chief.posted, seen).result()


class Actors:
    def __init__(self, backend: Backend, plan: Plan, pool: Pool, folder: RunFolder) -> None:
        self._backend = backend
        self._rates = bool(plan.run.rated)
        self._told: Call[None] | None = None
        self.players = plan.networks
        self.chief = backend.spawn(Chief, folder, plan.algorithm.own_networks, name="the Chief")
        task, layout = (plan.env, plan.algorithm, plan.run.seed), backend.layout
        self._learners = [
            backend.spawn(
                Learner, *task, layout.devices_at(place), pool, name=f"Learner {rank}", place=place
            )
            for rank, place in enumerate(layout.places)
        ]
        self.eval_master: Actor[EvalMaster] | None = None
        if plan.run.eval.share:
            scoring = plan.env, plan.run.eval, ChiefLink(self.chief), plan.run.rated, pool
            self.eval_master = backend.spawn(
                EvalMaster, *scoring, plan.responder, plan.algorithm, name="the EvalMaster"
            )

    def get_ready(self) -> str | None:
        """Compile and connect. Returns the reason if the game turns out not to be evaluable."""
        layout, size = self._backend.layout, len(self._learners)
        # numba's cache on disk has no lock, and nodes may or may not share it.
        leaders = {place.node: rank for rank, place in reversed(list(enumerate(layout.places)))}
        self._warm_up([0])
        self._warm_up(set(leaders.values()) - {0})
        preparing = self.eval_master and self.eval_master.submit(EvalMaster.prepare)
        self._warm_up(set(range(size)) - set(leaders.values()))
        reason = preparing.result() if preparing else None
        if reason and not self._rates:
            self.eval_master = None
        if size > 1:
            rendezvous, hosts = ChiefLink(self.chief), [place.node.host for place in layout.places]
            joining = [
                learner.submit(Learner.join, rank, hosts[rank], rendezvous, layout.team)
                for rank, learner in enumerate(self._learners)
            ]
            self._backend.gather(joining)
        return reason

    def _warm_up(self, ranks: Iterable[int]) -> None:
        self._backend.gather([self._learners[rank].submit(Learner.warm_up) for rank in ranks])

    def snapshots(self) -> Iterator[Iterator[bytes]]:
        """By Learner and then by player. Each is fetched when it is read, to bound the memory."""
        for learner in self._learners:
            yield (learner.submit(Learner.snapshot, seat).result() for seat in range(self.players))

    def restore(self, checkpoints: Checkpoints, start: Checkpoint) -> None:
        @lru_cache(maxsize=1)  # Learners who share one come in a row
        def stored(rank: int, seat: int) -> Snapshot:
            return Snapshot.decode(checkpoints.snapshot(start.iteration, rank, seat))

        for seat in range(self.players if start.iteration else 0):
            for rank, learner in enumerate(self._learners):
                spans = inherited_spans(rank, len(self._learners), len(start.snapshots))
                parts = [stored(one, seat).part(*span) for one, span in spans.items()]
                learner.submit(Learner.restore, seat, start.iteration, parts).result()
        if self.eval_master and start.ledger.ladder:
            self.eval_master.submit(EvalMaster.restore, start.ledger.ladder).result()

    def all_learners(
        self,
        method: Callable[Concatenate[Learner, Arguments], Result],
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> list[Result]:
        return self._backend.gather([one.submit(method, *args, **kwargs) for one in self._learners])

    def tell_chief(
        self,
        method: Callable[Concatenate[Chief, Arguments], None],
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> None:
        """The Chief works while the Learners go on, but never falls more than one call behind."""
        self.wait_for_chief()
        self._told = self.chief.submit(method, *args, **kwargs)

    def wait_for_chief(self) -> None:
        if self._told:
            self._told.result()


def inherited_spans(rank: int, learners: int, earlier: int) -> dict[int, tuple[float, float]]:
    """Lay the earlier Learners' memories end to end, and cut them into equal lengths."""
    start, stop = rank * earlier, (rank + 1) * earlier  # an earlier memory is `learners` long
    return {
        one: (max(0.0, start / learners - one), min(1.0, stop / learners - one))
        for one in range(start // learners, (stop - 1) // learners + 1)
    }


class Evaluation:
    """The EvalMaster works beside training, within its share of the time, and with no queue."""

    def __init__(self, actors: Actors, run: RunSettings, trained: float = 0.0) -> None:
        self.scores: dict[str, Score] = {}  # the latest, by tag
        self._actors = actors
        self._settings = settings = run.eval
        self._only_averages = {*settings.policies, run.rated} <= {"average", None}
        self._running: Call[EvalReport] | None = None
        self._last, self._afresh = 0, False
        self._last_average: int | None = None
        self._spent = settings.share * trained  # a resumed run has no time saved up

    @property
    def is_running(self) -> bool:
        return self._running is not None and not self._running.done()

    def forget_single(self) -> None:
        """Its networks or their weights have changed."""
        self._afresh = True

    def offer(self, iteration: int, newest_average: int | None, elapsed: float) -> None:
        """Never waits. An EvalMaster that falls behind thus skips to the newest iteration."""
        if self.is_running:
            return
        self.collect()
        every, share = self._settings.every, self._settings.share
        due = iteration // every > self._last // every and self._spent <= share * elapsed
        news = not self._only_averages or newest_average != self._last_average
        if due and news:
            self._start(iteration, newest_average, threads=1)

    def finish(self, iteration: int) -> None:
        self.collect()
        self._start(iteration, iteration, usable_cores())  # the Learners have finished
        self.collect()

    def _start(self, iteration: int, average: int | None, threads: int) -> None:
        if self._actors.eval_master:
            self._actors.wait_for_chief()  # it must have the networks before they are asked for
            self._last, self._last_average = iteration, average
            master, afresh, self._afresh = self._actors.eval_master, self._afresh, False
            self._running = master.submit(EvalMaster.evaluate, iteration, average, threads, afresh)

    def collect(self) -> None:
        if self._running:
            try:
                report, self._running = self._running.result(), None
            except UsageError as error:  # a damaged network from before a resume, or a user's code
                raise UsageError(f"{error}. To train on regardless, set eval.share=0") from None
            self._spent += report.seconds
            self.scores.update({score.tag: score for score in report.scores})
            self._actors.tell_chief(Chief.record, report)
