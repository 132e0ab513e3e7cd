"""What a Learner asks of an algorithm, and which one a config gives it."""

import pkgutil
from abc import ABC, abstractmethod
from collections.abc import Sequence

from cfr.algorithms.reports import FitReport, UpdateReport
from cfr.algorithms.settings import AlgorithmSettings, Devices
from cfr.algorithms.snapshot import Snapshot
from cfr.networks.spec import SavedNetwork
from cfr.policies.policy import Opponents
from cfr.team import Solo, Team
from games.common.code_file import CodeFile
from games.game import Game

ALONE, ON_CPU = Solo(), Devices()


class BaseAlgorithm(ABC):
    """One team member's part. All get the same calls in order, and hold the same networks."""

    def __init__(
        self,
        game: Game,
        settings: AlgorithmSettings,
        seed: int,
        opponents: Opponents | None = None,
        *,
        team: Team = ALONE,
        devices: Devices = ON_CPU,
    ) -> None:
        """Without `opponents` it is self-play."""
        self._settings, self._seed, self._team, self._opponents = settings, seed, team, opponents
        self._build(game, devices)

    @abstractmethod
    def _build(self, game: Game, devices: Devices) -> None:
        """Make its networks and memories."""

    @abstractmethod
    def update(self, player: int, iteration: int) -> UpdateReport:
        """One player's turn in one iteration."""

    @abstractmethod
    def current(self, player: int) -> SavedNetwork:
        """The network that the player now plays by. `single` mixes those of all iterations."""

    @abstractmethod
    def average(self, player: int, iteration: int) -> FitReport:
        """The average network as of now. Asking for it does not affect later training."""

    @abstractmethod
    def snapshot(self, player: int) -> Snapshot:
        """Between iterations, all that this member holds for the player."""

    @abstractmethod
    def can_restore(self, snapshot: Snapshot) -> bool: ...

    @abstractmethod
    def restore(self, player: int, iteration: int, parts: Sequence[Snapshot]) -> None:
        """`parts` are from the members whose memories this one takes over."""

    def report(self, network: SavedNetwork, loss: float) -> FitReport:
        return FitReport(network._replace(weights={}) if self._team.rank else network, loss)


def algorithm_for(settings: AlgorithmSettings) -> type[BaseAlgorithm]:
    made = pkgutil.resolve_name(settings.method.maker)
    return made(settings.name) if isinstance(settings.name, CodeFile) else made


def warm_up(game: Game, settings: AlgorithmSettings, devices: Devices = ON_CPU) -> None:
    """Compile every kernel and start torch's libraries, on a tiny run that is thrown away."""
    rehearsal = algorithm_for(settings)(game, settings.smallest(), seed=0, devices=devices)
    rehearsal.update(player=0, iteration=1)
    rehearsal.update(player=game.players - 1, iteration=1)
    rehearsal.average(player=0, iteration=1)
