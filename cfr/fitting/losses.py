"""The losses of a fit. Each gives errors and their weights, whose product is half the gradient."""

from collections.abc import Callable

import torch
from torch import Tensor

from cfr.fitting.minibatches import Batch
from cfr.networks.network import RowNetwork

Loss = Callable[[RowNetwork, Tensor, Batch], tuple[Tensor, Tensor]]  # given [N, A] outputs

# By its probability itself, a logit that has fallen would never rise again. With equal weights,
# the noise of actions that are hardly tried would fill the network.
_LOGIT_EXPONENT, _LEAST_PROBABILITY = 0.7, 1e-3


def plain_errors(network: RowNetwork, outputs: Tensor, batch: Batch) -> tuple[Tensor, Tensor]:
    """The squared loss, or under a softmax cross-entropy, whose gradient has the same form."""
    _, targets, weights = batch
    if network.spec.softmax:
        outputs = network.predictions(outputs, targets, weights)
    return outputs - targets, weights


def slack_errors(
    slack: float, _network: RowNetwork, outputs: Tensor, batch: Batch
) -> tuple[Tensor, Tensor]:
    """Errors count for less where the output is further than `slack` below zero."""
    # By the output and not by the target, whose noise would then bias the fit.
    damping = outputs.clamp_max(0).div_(slack).square_().add_(1)
    return outputs - batch.targets, batch.weights / damping


def hinged(loss: Loss, network: RowNetwork, outputs: Tensor, batch: Batch) -> tuple[Tensor, Tensor]:
    """Below a target that is not positive, any output is right, as none of them is played."""
    errors, weights = loss(network, outputs, batch)
    return torch.where(batch.targets > 0, errors, errors.clamp_min(0)), weights


def logit_errors(network: RowNetwork, outputs: Tensor, batch: Batch) -> tuple[Tensor, Tensor]:
    """The squared loss for logits, which mean the same if a whole row is shifted."""
    _, targets, weights = batch
    played = network.predictions(outputs, targets, weights)
    weights = played.add_(_LEAST_PROBABILITY).pow_(_LOGIT_EXPONENT).mul_(weights)
    errors, total = outputs - targets, weights.sum(dim=1).clamp_min_(1e-30)
    return errors.sub_((torch.linalg.vecdot(errors, weights) / total)[:, None]), weights
