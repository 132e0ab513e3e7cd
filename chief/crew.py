"""Starting the actors of a run, and calling them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Concatenate

from cfr.strategy_buffer import IterationStrategy, Weights
from chief.backend import LOOPBACK, Actor, Arguments, Backend, Call, Result
from chief.chief import Chief
from chief.run_folder import RunFolder
from chief.settings import Plan
from workers.eval_master import EvalMaster
from workers.learner import Learner


@dataclass(frozen=True)
class ChiefLink:
    """The Chief as workers see it: the EvalMaster's `NetworkSource`, and the Learners' `Board`."""

    chief: Actor[Chief]

    def strategies(self, first: int, last: int) -> Sequence[Sequence[IterationStrategy]]:
        return self.chief.submit(Chief.strategies, first, last).result()

    def average(self, iteration: int) -> Sequence[Weights]:
        return self.chief.submit(Chief.average, iteration).result()

    def post(self, key: str, value: bytes) -> None:
        self.chief.submit(Chief.post, key, value).result()

    def posted(self) -> dict[str, bytes]:
        return self.chief.submit(Chief.posted).result()


class Crew:
    def __init__(self, backend: Backend, plan: Plan, folder: RunFolder) -> None:
        self._backend = backend
        self._told: Call[None] | None = None
        self.players = plan.env.build().players
        # Actors hold their CPUs for life, so the two that are mostly idle ask for none.
        self.chief = backend.spawn(Chief, folder, self.players, name="chief", cpus=0)
        self._learners = [
            backend.spawn(
                Learner, plan.env, plan.algorithm, plan.run.seed, name=f"learner_{rank}", cpus=1
            )
            for rank in range(plan.run.learners)
        ]
        self.eval_master: Actor[EvalMaster] | None = None
        if plan.run.eval.share:
            task = plan.env, plan.run.eval, ChiefLink(self.chief)
            self.eval_master = backend.spawn(EvalMaster, *task, name="eval", cpus=0)

    def get_ready(self) -> str | None:
        """Compile and connect. Returns the reason if the game turns out not to be evaluable."""
        first, *others = self._learners
        first.submit(Learner.warm_up).result()  # alone, as numba's cache on disk has no lock
        warming = [learner.submit(Learner.warm_up) for learner in others]
        reason = self.eval_master.submit(EvalMaster.prepare).result() if self.eval_master else None
        if reason:
            self.eval_master = None
        self._backend.gather(warming)
        if others:
            size, board = len(self._learners), ChiefLink(self.chief)
            self._backend.gather(
                [
                    learner.submit(Learner.join, rank, size, LOOPBACK, board)
                    for rank, learner in enumerate(self._learners)
                ]
            )
        return reason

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
