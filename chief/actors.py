"""Starting the actors of a run, and calling them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Concatenate

from arena.pool import Pool
from cfr.algorithms.snapshot import Snapshot
from cfr.networks.spec import IterationStrategy, SavedNetwork
from chief.backends.backend import Actor, Arguments, Backend, Call, Result
from chief.checkpoints import Checkpoint, Checkpoints
from chief.chief import Chief
from chief.run_folder import RunFolder
from chief.settings import Plan
from workers.eval_master import EvalMaster
from workers.learner import Learner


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
        self.players = plan.env.build().players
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
                EvalMaster, *scoring, plan.responder, name="the EvalMaster"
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
            self._backend.gather(
                [
                    learner.submit(Learner.join, rank, hosts[rank], rendezvous, layout.team)
                    for rank, learner in enumerate(self._learners)
                ]
            )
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
