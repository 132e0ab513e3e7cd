"""Fitting a network to weighted rows by squared loss or cross-entropy, alone or with a team."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from itertools import chain
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from torch import Tensor

from cfr.fitting.losses import Loss, plain_errors
from cfr.fitting.minibatches import Batch, Minibatches
from cfr.fitting.optimizers import Adam, FlatSoap, RotatedAdam
from cfr.fitting.settings import FitSettings
from cfr.networks.layered import LayeredNetwork
from cfr.networks.network import RowNetwork
from cfr.networks.residual import ResidualNetwork
from cfr.samples import Samples
from cfr.team import Solo, Team, share, to_fitters, totals
from games.common.errors import TrainingError
from games.game import Rows

_SOLVE_ROWS = 32_768  # the output layer has few unknowns: more rows than this add only time


class Fitter:
    """Fits one network again and again. `soap` carries its axes from fit to fit."""

    def __init__(
        self, network: RowNetwork, settings: FitSettings, team: Team, loss: Loss = plain_errors
    ) -> None:
        self.network, self._settings, self._team, self._loss = network, settings, team, loss
        self._soap = FlatSoap(network) if settings.optimizer == "soap" else None

    def fit(self, game: Rows, rows: Samples, rng: Generator, pace: float = 1.0) -> float:
        """Fit to the rows of all members, who start and end with the same weights.

        Returns the loss as a fraction of the targets' mean square, or NaN if the fit diverged.
        `pace` multiplies the learning rate.
        """
        network, team = self.network, self._team
        fitters, loss = team.fitting, 0.0
        if team.fitters < team.size:
            rows = to_fitters(team, rows)
        if not totals(team, rows.size if team.rank else 0)[0]:
            fitters = Solo()
        if team.rank < fitters.size:
            loss = self._fit(game, rows, fitters, rng, pace)
        if fitters.size < team.size or self._soap:  # each member has found its own axes
            team.broadcast_(network.flat)
        (loss,) = totals(team, loss)
        return loss if network.flat.isfinite().all() else math.nan

    def restart(self, rng: Generator) -> None:
        """With a new network."""
        self.network.reset(rng)
        self._soap = self._soap and FlatSoap(self.network)

    def save(self, prefix: str) -> dict[str, NDArray[Any]]:
        """What it has besides the network's weights."""
        kept = self._soap.tensors() if self._soap and self._soap.has_stepped else {}
        return {prefix + name: tensor.cpu().numpy().copy() for name, tensor in kept.items()}

    def restore(self, prefix: str, stored: Mapping[str, NDArray[Any]]) -> None:
        for name, tensor in self._soap.tensors().items() if self._soap else ():
            if prefix + name in stored:
                tensor.copy_(torch.tensor(stored[prefix + name]).view_as(tensor))

    def _fit(self, game: Rows, rows: Samples, team: Team, rng: Generator, pace: float) -> float:
        network = self.network
        squares = np.einsum("n,na,na->", rows.weights, rows.values, rows.values, dtype=np.float64)
        count, weight, squares = totals(
            team, rows.size, rows.weights.sum(dtype=np.float64), squares
        )
        if not weight:
            return 0.0
        settings = self._settings.for_rows(int(count))
        # Targets are fitted at unit size, so that one learning rate suits any payoffs.
        size = math.sqrt(squares / weight / game.decisions_a_row)
        scale = 1.0 if network.spec.softmax else size or 1.0
        by_weight = settings.draw == "weighted"
        source = Minibatches(game, rows, scale, 1 / weight, by_weight, network.device, rng)

        def batches(size: int, steps: int) -> Iterator[Batch]:
            if count <= size or not rows.size:
                return source.whole()
            return source.drawn(max(1, share(size, team.rank, team.size)), steps)

        network.to_unit_size(scale)
        if isinstance(network, ResidualNetwork):
            _revive(network, next(batches(settings.batch, 1)), team, rng)
        loss = self._descend(batches(settings.batch, settings.steps), settings, team, pace)
        if settings.ridge is not None:
            assert isinstance(network, LayeredNetwork)
            loss = _solve_output(network, next(batches(_SOLVE_ROWS, 1)), settings.ridge, team)
        network.scale_outputs(scale)
        return loss

    def _descend(
        self, batches: Iterator[Batch], settings: FitSettings, team: Team, pace: float
    ) -> float:
        """Returns this member's part of the last step's loss."""
        network, first = self.network, next(batches)
        update = self._optimizer(first.inputs, team)
        for step, batch in zip(range(settings.steps), chain([first], batches), strict=False):
            outputs, gradient_from = network.traced(batch.inputs)
            errors, weights = self._loss(network, outputs, batch)
            gradient = gradient_from((weights * errors).mul_(2))
            if settings.sync == 1:
                team.sum_(gradient)
            else:
                gradient *= team.size  # this member's share stands for the whole batch
            if settings.clip is not None and (norm := float(gradient.norm())) > settings.clip:
                gradient *= settings.clip / norm
            left = 1 - step / settings.steps if settings.anneal else 1
            update(gradient, settings.learning_rate * pace * left)
            if settings.sync > 1 and (settings.steps - 1 - step) % settings.sync == 0:
                team.sum_(network.flat.div_(team.size))
        return float((batch.weights * errors**2).sum()) / network.rows.decisions_a_row

    def _optimizer(self, inputs: Tensor, team: Team) -> Callable[[Tensor, float], object]:
        """It takes the flat gradient and the learning rate."""
        if self._settings.optimizer == "sgd":
            return lambda gradient, rate: self.network.flat.sub_(gradient, alpha=rate)
        if self._settings.optimizer == "rotated_adam":
            assert isinstance(self.network, LayeredNetwork)
            return RotatedAdam(self.network, inputs, team)
        return self._soap or Adam(self.network.flat)


def fit(
    network: RowNetwork,
    game: Rows,
    rows: Samples,
    settings: FitSettings,
    team: Team,
    rng: Generator,
) -> float:
    """One fit by itself, as `Fitter.fit`."""
    return Fitter(network, settings, team).fit(game, rows, rng)


@torch.no_grad()
def _revive(network: ResidualNetwork, batch: Batch, team: Team, rng: Generator) -> None:
    """Over hundreds of warm starts most of its last hidden layer dies, and the run stalls."""
    activity = network.last_hidden(network.named, batch.inputs).sum(dim=0)
    team.sum_(activity)
    network.revive(activity == 0, rng)
    team.broadcast_(network.flat)


@torch.no_grad()
def _solve_output(network: LayeredNetwork, batch: Batch, ridge: float, team: Team) -> float:
    """Move the output layer to its least-squares optimum. Returns this member's part of the loss.

    Discounted regret feeds each fit's error into the next target. This takes out at once the
    error that gradient steps remove most slowly.
    """
    weight, bias = network.output_layer
    hidden = network.last_hidden(network.named, batch.inputs)
    errors = (batch.targets - torch.addmm(bias, hidden, weight.T)).double()
    design = torch.cat([hidden, hidden.new_ones(len(hidden), 1)], dim=1).double()
    for alike in _weighted_alike(batch.weights, team):
        row_weights, actions = batch.weights[:, alike[0]], torch.tensor(alike).to(weight.device)
        used = row_weights.nonzero()[:, 0]
        rows = torch.cat([design[used], errors[used][:, actions]], dim=1)
        rows *= row_weights[used, None].sqrt()
        products = rows[:, : -len(actions)].T @ rows
        team.sum_(products)
        gram, moments = products[:, : -len(actions)], products[:, -len(actions) :]
        gram.diagonal().add_(ridge * gram.diagonal().mean())
        factor, failed = torch.linalg.cholesky_ex(gram)
        if not failed:  # it fails for an action that is never legal
            change = torch.cholesky_solve(moments, factor)
            weight[actions] += change[:-1].T
            bias[actions] += change[-1]
            errors[:, actions] -= design @ change
    return float((batch.weights * errors**2).sum())


def _weighted_alike(weights: Tensor, team: Team) -> list[list[int]]:
    """Groups of actions that can share a solve. A team's members would each find other groups."""
    groups = defaultdict[bytes | int, list[int]](list)
    for action, column in enumerate(weights.T.cpu().numpy()):
        groups[column.tobytes() if team.size == 1 else action].append(action)
    return list(groups.values())


def require_finite(loss: float, section: str, player: int, iteration: int) -> None:
    """`section` is the network's part of the config."""
    if not math.isfinite(loss):
        raise TrainingError(
            f"the loss of player {player}'s {section.rpartition('.')[2]} network is not finite in"
            f" iteration {iteration}. Lower {section}.learning_rate, or scale the game's"
            " features and rewards down if they are huge"
        )
