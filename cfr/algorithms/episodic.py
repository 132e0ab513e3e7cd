"""The base of the algorithms that learn from whole episodes. It is public, as `sdcfr.Algorithm`."""

import time
from abc import abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from numbers import Integral
from typing import Any

import numpy as np
import psutil
import torch
from numpy.typing import NDArray
from torch import Tensor

from cfr.algorithms.algorithm import BaseAlgorithm
from cfr.algorithms.reports import FitReport, UpdateReport
from cfr.algorithms.settings import Devices
from cfr.algorithms.snapshot import Snapshot, as_arrays, overwrite
from cfr.draws import Stream
from cfr.fitting.fit import require_finite
from cfr.fitting.optimizers import Adam, RunningMean
from cfr.fitting.settings import FitSettings
from cfr.memories.reservoir import SavedMemory
from cfr.networks.building import choose_spec, make_row_network, saved_like
from cfr.networks.network import RowNetwork, network_inputs
from cfr.networks.spec import NetworkSpec, SavedNetwork
from cfr.policies.network_policies import strategy_of_rows
from cfr.policies.outside import checked_answer
from cfr.policies.policy import Profile, TrainingMatch
from cfr.samplers.episodes import Moves, play_moves
from cfr.samplers.sampler import Stepper
from cfr.samples import empty_samples
from cfr.team import share
from games.capabilities import with_less_luck
from games.common.errors import UsageError
from games.game import Floats, Game, Keys
from games.histories import Histories

_ILLEGAL = -1e4  # a logit with no probability, whose logarithm can still be multiplied by 0
_STATE = "state."


class Algorithm(BaseAlgorithm):
    """A subclass defines `learn`. Checkpoints hold its networks, their optimisers and `state`."""

    def _build(self, game: Game, devices: Devices) -> None:
        settings = self._settings
        self.game = with_less_luck(game.for_training(), settings.sampler.runouts)
        self.state: dict[str, NDArray[Any]] = {}
        self.rng = np.random.default_rng(self._seed)
        self._device = devices.fitting
        self._made: list[list[RowNetwork]] = []  # each by seat
        self._optimizers: dict[RowNetwork, Adam] = {}
        self.policies = self.new_networks()
        self._means = [
            RunningMean(policy.flat, settings.weight_exponent) for policy in self.policies
        ]
        self.start()

    def start(self) -> None:
        """Make any further networks, and the first `state`. A subclass's parameters come here."""

    @abstractmethod
    def learn(self, player: int, iteration: int) -> float | None:
        """Improve `policies[player]`, and return any loss to log."""

    def new_networks(
        self,
        inputs: int | None = None,
        outputs: int | None = None,
        hidden: Sequence[int] | None = None,
    ) -> list[RowNetwork]:
        """One for each seat, as the `advantage` keys describe it, or else plain layers."""
        fitting, game = self._settings.advantage, self.game
        if (inputs, outputs, hidden) == (None, None, None):
            return self._new_networks(fitting, softmax=True)
        features = game.feature_size if inputs is None else inputs
        actions = game.actions if outputs is None else outputs
        widths = fitting.hidden if hidden is None else tuple(hidden)
        if not all(
            isinstance(size, Integral) and size > 0 for size in (features, actions, *widths)
        ):
            raise UsageError("new_networks needs sizes that are whole numbers above 0")
        return self._networks_of(
            NetworkSpec("mlp", {"features": features, "outputs": actions}, widths)
        )

    @cached_property
    def histories(self) -> Histories:
        """The game as a critic sees it."""
        return Histories(self.game)

    def play(
        self, player: int, strategy: Profile | None = None, *, histories: bool = False
    ) -> Moves:
        """The player's decisions in this Learner's share of the iteration's episodes.

        All seats follow the `policies`, or else `strategy`, from keys to their probabilities.
        """
        profile: Profile = partial(strategy_of_rows, networks=self.policies)
        if strategy:
            profile = partial(_checked, self.game, strategy)
        return self._play(player, [profile], [1.0], self.histories if histories else None)

    def outputs(self, network: RowNetwork, keys: Keys) -> Tensor:
        """[N, A]"""
        return network(network_inputs(self.game, keys).to(self._device))

    def log_probabilities(self, network: RowNetwork, keys: Keys) -> Tensor:
        """[N, A] from a softmax over the legal actions."""
        return log_softmax(self.outputs(network, keys), self.tensor(self.game.legal(keys)))

    def tensor(self, array: NDArray[Any]) -> Tensor:
        """On the networks' device."""
        kind = torch.float32 if array.dtype.kind == "f" else None
        return torch.tensor(array, dtype=kind, device=self._device)

    def step(self, network: RowNetwork, loss: Tensor, learning_rate: float | None = None) -> None:
        """One step of Adam on the mean of all Learners' losses. All of them must call this."""
        if not isinstance(loss, Tensor) or loss.shape or not loss.requires_grad:
            found = f"shape {list(loss.shape)}" if isinstance(loss, Tensor) else type(loss).__name__
            raise UsageError(
                "step needs a loss of shape [] that is computed from the network's outputs, and it"
                f" got {found}"
            )
        gradient, settings = network.gradient(loss), self._settings.advantage
        self._team.sum_(gradient.div_(self._team.size))
        if settings.clip is not None and (norm := float(gradient.norm())) > settings.clip:
            gradient *= settings.clip / norm
        rate = settings.learning_rate if learning_rate is None else learning_rate
        self._optimizers[network](gradient, rate)

    def update(self, player: int, iteration: int) -> UpdateReport:
        started, self._iteration = time.perf_counter(), iteration
        self.rng = Stream.UPDATE.random(self._seed, player, iteration, self._team.rank)
        self._episodes, self._decisions, self._play_seconds = 0, 0, 0.0
        loss = float(self.learn(player, iteration) or 0)
        if self._team.fitters < self._team.size:  # members on other devices round in other ways
            for networks in self._made:
                self._team.broadcast_(networks[player].flat)
        flat = self.policies[player].flat
        require_finite(float(flat.sum()), "advantage", player, iteration)
        self._means[player].add(iteration)
        seconds = time.perf_counter() - started
        playing = self._play_seconds or seconds / 2
        regrets, strategies = (memory.rows.size for memory in self._memories(player))
        return UpdateReport(
            fit=self.report(self.current(player), loss),
            traversals=self._episodes,
            decisions=self._decisions,
            traverse_seconds=playing,
            fit_seconds=seconds - playing,
            advantage_rows=regrets,
            strategy_rows=strategies,
            resident_bytes=psutil.Process().memory_info().rss,
        )

    def current(self, player: int) -> SavedNetwork:
        return self.policies[player].save()

    def average(self, player: int, iteration: int) -> FitReport:
        """The running mean of the policy's parameters."""
        return self.report(saved_like(self.policies[player], self._means[player].flat), loss=0.0)

    def snapshot(self, player: int) -> Snapshot:
        state = {_STATE + name: value for name, value in self.state.items() if player == 0}
        other = {**as_arrays(self._tensors(player)), **state}
        return Snapshot(self.current(player).weights, *self._memories(player), other)

    def can_restore(self, snapshot: Snapshot) -> bool:
        stored = {
            name: one.size for name, one in snapshot.other.items() if not name.startswith(_STATE)
        }
        return stored == {name: one.numel() for name, one in self._tensors(0).items()}

    def restore(self, player: int, iteration: int, parts: Sequence[Snapshot]) -> None:
        overwrite(self._tensors(player), stored := parts[0].other)
        for name in filter(lambda name: name.startswith(_STATE), stored):
            self.state[name.removeprefix(_STATE)] = stored[name].copy()

    def _memories(self, player: int) -> tuple[SavedMemory, SavedMemory]:
        """What it keeps of samples, which is split anew if the number of Learners changes."""
        return SavedMemory(empty_samples(self.game)), SavedMemory(empty_samples(self.game))

    def _new_networks(self, fitting: FitSettings, softmax: bool) -> list[RowNetwork]:
        return self._networks_of(choose_spec(self.game, fitting.network, fitting.hidden, softmax))

    def _networks_of(self, spec: NetworkSpec) -> list[RowNetwork]:
        networks = [
            make_row_network(self.game, spec, self._device) for _ in range(self.game.players)
        ]
        for seat, network in enumerate(networks):
            network.reset(Stream.ADVANTAGE_START.random(self._seed, seat, len(self._made)))
            self._optimizers[network] = Adam(network.flat)
        self._made.append(networks)
        return networks

    def _play(
        self,
        player: int,
        profiles: Sequence[Profile],
        shares: Sequence[float],
        histories: Histories | None = None,
    ) -> Moves:
        started, team, parts = time.perf_counter(), self._team, []
        total = self._settings.sampler.traversals_in(self._iteration)
        episodes = max(1, share(total, team.rank, team.size))
        stepper = Stepper(self.game, self._settings.sampler, self.rng)
        for alike in zip(*map(self._matches(player, episodes), profiles), strict=True):
            seated = [match.profile for match in alike]
            count = alike[0].traversals
            moves, decisions = play_moves(stepper, player, count, seated, shares, histories)
            parts.append(moves)
            self._decisions += decisions
        self._episodes += episodes
        self._play_seconds += time.perf_counter() - started
        return Moves.joined(parts)

    def _matches(self, player: int, episodes: int) -> Callable[[Profile], list[TrainingMatch]]:
        """The same ones, whichever profile the seats that learn have."""
        if not (opponents := self._opponents):
            return lambda profile: [TrainingMatch(profile, episodes, self_play=True)]
        draw = self.rng.random()
        return lambda profile: opponents.matches(player, episodes, profile, draw, self.rng)

    def _tensors(self, player: int) -> dict[str, Tensor]:
        tensors = {"mean": self._means[player].flat}
        for number, networks in enumerate(self._made):
            parts = {
                "parameters": networks[player].flat,
                **self._optimizers[networks[player]].state,
            }
            tensors |= {f"network{number}.{name}": tensor for name, tensor in parts.items()}
        return tensors


def _checked(game: Game, strategy: Profile, keys: Keys) -> Floats:
    answer = checked_answer(strategy(keys), game, keys, "play's strategy", f"{len(keys)} keys")
    return answer.astype(np.float32)


def log_softmax(logits: Tensor, legal: Tensor) -> Tensor:
    logits = logits.masked_fill(~legal, -torch.inf)
    return logits.log_softmax(dim=1).masked_fill(~legal, _ILLEGAL)
