"""Fitting a network to weighted rows by squared loss or cross-entropy, alone or with a team."""

import math
from collections.abc import Callable, Iterator
from itertools import chain

import numpy as np
import torch
from torch import Tensor

from cfr.fitting.minibatches import Batch, Minibatches
from cfr.fitting.optimizers import Adam, RotatedAdam
from cfr.fitting.settings import FitSettings
from cfr.networks.layered import LayeredNetwork
from cfr.networks.network import RowNetwork
from cfr.samples import Samples
from cfr.team import Solo, Team, share, to_fitters, totals
from games.common.errors import TrainingError
from games.game import Rows

_SOLVE_ROWS = 32_768  # the output layer has few unknowns: more rows than this add only time


def fit(
    network: RowNetwork,
    game: Rows,
    rows: Samples,
    settings: FitSettings,
    team: Team,
    rng: np.random.Generator,
    slack: float | None = None,
) -> float:
    """Fit to the rows of all members, who start and end with the same weights.

    Returns the loss as a fraction of the targets' mean square, or NaN if the fit diverged.
    With `slack`, errors count for less where the output is further than that below zero.
    """
    fitters, loss = team.fitting, 0.0
    if team.fitters < team.size:
        rows = to_fitters(team, rows)
    if not totals(team, rows.size if team.rank else 0)[0]:
        fitters = Solo()
    if team.rank < fitters.size:
        loss = _fit(network, game, rows, settings, fitters, rng, slack)
    if fitters.size < team.size:
        team.broadcast_(network.flat)
    (loss,) = totals(team, loss)
    return loss if network.flat.isfinite().all() else math.nan


def _fit(
    network: RowNetwork,
    game: Rows,
    rows: Samples,
    settings: FitSettings,
    team: Team,
    rng: np.random.Generator,
    slack: float | None,
) -> float:
    squares = np.einsum("n,na,na->", rows.weights, rows.values, rows.values, dtype=np.float64)
    count, weight, squares = totals(team, rows.size, rows.weights.sum(dtype=np.float64), squares)
    if not weight:
        return 0.0
    settings = settings.for_rows(int(count))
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
    loss = _descend(network, batches(settings.batch, settings.steps), settings, team, slack)
    if settings.ridge is not None:
        assert isinstance(network, LayeredNetwork)
        loss = _solve_output(network, next(batches(_SOLVE_ROWS, 1)), settings.ridge, team)
    network.scale_outputs(scale)
    return loss


def _descend(
    network: RowNetwork,
    batches: Iterator[Batch],
    settings: FitSettings,
    team: Team,
    slack: float | None,
) -> float:
    """Returns this member's part of the last step's loss."""
    first = next(batches)
    update = _optimizer(settings.optimizer, network, first.inputs, team)
    for step, batch in zip(range(settings.steps), chain([first], batches), strict=False):
        outputs = network(batch.inputs)
        errors, weights = _errors(network, outputs.detach(), batch, slack)
        # Through a scalar: given the outputs' gradient itself, torch imports SymPy to check it.
        gradient = network.gradient((outputs * (2 * weights * errors)).sum())
        if settings.sync == 1:
            team.sum_(gradient)
        else:
            gradient *= team.size  # this member's share stands for the whole batch
        if settings.clip is not None and (norm := float(gradient.norm())) > settings.clip:
            gradient *= settings.clip / norm
        left = 1 - step / settings.steps if settings.anneal else 1
        update(gradient, settings.learning_rate * left)
        if settings.sync > 1 and (settings.steps - 1 - step) % settings.sync == 0:
            team.sum_(network.flat.div_(team.size))
    return float((batch.weights * errors**2).sum()) / network.rows.decisions_a_row


def _optimizer(
    name: str, network: RowNetwork, inputs: Tensor, team: Team
) -> Callable[[Tensor, float], object]:
    """It starts afresh in every fit, and takes the flat gradient and the learning rate."""
    if name == "sgd":
        return lambda gradient, rate: network.flat.sub_(gradient, alpha=rate)
    if name == "adam":
        return Adam(network.flat)
    assert isinstance(network, LayeredNetwork)
    return RotatedAdam(network, inputs, team)


def _errors(
    network: RowNetwork, outputs: Tensor, batch: Batch, slack: float | None
) -> tuple[Tensor, Tensor]:
    """With their weights. Cross-entropy's gradient has the same form as the squared loss's."""
    _, targets, weights = batch
    if network.spec.softmax:
        return network.predictions(outputs, targets, weights) - targets, weights
    if slack is not None:
        # By the output and not by the target, whose noise would then bias the fit.
        weights = weights / outputs.clamp_max(0).div_(slack).square_().add_(1)
    return outputs - targets, weights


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
    for action, (row_weights, error) in enumerate(zip(batch.weights.T, errors.T, strict=True)):
        used = row_weights.nonzero()[:, 0]
        rows = torch.cat([design[used], error[used, None]], dim=1) * row_weights[used, None].sqrt()
        products = rows.T @ rows
        team.sum_(products)
        gram, moments = products[:-1, :-1], products[:-1, -1:]
        gram.diagonal().add_(ridge * gram.diagonal().mean())
        factor, failed = torch.linalg.cholesky_ex(gram)
        if not failed:  # it fails for an action that is never legal
            change = torch.cholesky_solve(moments, factor)[:, 0]
            weight[action] += change[:-1]
            bias[action] += change[-1]
            error -= design @ change
    return float((batch.weights * errors**2).sum())


def require_finite(loss: float, section: str, player: int, iteration: int) -> None:
    """`section` is the network's part of the config."""
    if not math.isfinite(loss):
        raise TrainingError(
            f"the loss of player {player}'s {section.rpartition('.')[2]} network is not finite in"
            f" iteration {iteration}. Lower {section}.learning_rate, or scale the game's"
            " features and rewards down if they are huge"
        )
