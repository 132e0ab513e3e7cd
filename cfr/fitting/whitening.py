"""A start for a first layer whose units cut through the inputs in every direction.

Features are so alike that random units hardly tell similar hands or betting lines apart.
"""

import torch
from torch import Tensor

_LEAST_VARIANCE = 1e-6
_DAMPING = 0.01  # of the mean variance, so that rare features are not blown up


def whiten_(layer: Tensor, samples: Tensor) -> None:
    """Turn random [outputs, inputs] weights into ones that give a mean of 0 and a variance of 1.

    Some features of the [N, inputs] samples must add up to a constant, which serves as a bias.
    """
    samples = samples.cpu().double()
    centred = samples - (mean := samples.mean(dim=0))
    variances, axes = torch.linalg.eigh(centred.T @ centred / len(samples))
    if (varies := variances > _LEAST_VARIANCE).any():
        variances, axes = variances[varies], axes[:, varies]
        stretch = (variances + _DAMPING * variances.mean()).rsqrt()
        weights = layer.cpu().double() @ axes * stretch @ axes.T
        weights /= (centred @ weights.T).std()
        constant = torch.linalg.pinv(samples, rtol=1e-6).sum(dim=1)
        layer.copy_(weights - torch.outer(weights @ mean, constant))
