"""When the EvalMaster works: beside training, within its share of the time, and with no queue."""

from cfr.parallel import usable_cores
from chief.actors import Actors
from chief.backends.backend import Call
from chief.chief import Chief
from chief.settings import RunSettings
from games.common.errors import UsageError
from workers.eval_master import EvalMaster
from workers.reports import EvalReport, Score


class Evaluation:
    def __init__(self, actors: Actors, run: RunSettings, trained: float = 0.0) -> None:
        self.scores: dict[str, Score] = {}  # the latest, by policy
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
            except UsageError as error:  # a network from before a resume is damaged
                raise UsageError(f"{error}. To train on regardless, set eval.share=0") from None
            self._spent += report.seconds
            self.scores.update({score.policy: score for score in report.scores})
            self._actors.tell_chief(Chief.record, report)
