"""From a network's outputs to a strategy."""

import numpy as np

from games.common.compiling import njit
from games.game import Floats, Indices, Mask

_NEGLIGIBLE = 20  # logits this far below the best give 0, not numbers so small that they are slow


@njit(cache=True, nogil=True, error_model="numpy")
def regret_matching(regrets: Floats, legal: Mask) -> Floats:
    """[N, A] in proportion to positive regret, or the best legal actions if none is positive.

    Ties for the best share it equally, so an untrained network, all zeros, plays uniformly.
    """
    strategy = np.zeros(regrets.shape, np.float32)
    for row in range(len(regrets)):
        best, total = _best(regrets, legal, row), 0.0
        for action in range(regrets.shape[1]):
            if legal[row, action]:
                regret = regrets[row, action]
                strategy[row, action] = max(regret, 0) if best > 0 else regret == best
                total += strategy[row, action]
        for action in range(regrets.shape[1]):
            strategy[row, action] /= total
    return strategy


@njit(cache=True, nogil=True, error_model="numpy")
def softmax(logits: Floats, legal: Mask) -> Floats:
    """[N, A] over the legal actions."""
    strategy = np.zeros(logits.shape, np.float32)
    for row in range(len(logits)):
        best, total = _best(logits, legal, row), 0.0
        for action in range(logits.shape[1]):
            if legal[row, action] and logits[row, action] - best > -_NEGLIGIBLE:
                strategy[row, action] = np.exp(logits[row, action] - best)
                total += strategy[row, action]
        for action in range(logits.shape[1]):
            strategy[row, action] /= total or 1.0
    return strategy


def play_rows(outputs: Floats, counts: Indices, is_softmax: bool, strategy: Floats) -> None:
    """Either of the above for N hands at once, which is far faster. It may work in place.

    Of the [R, N] outputs, each decision has its count of rows: one for each legal action.
    """
    _shift(outputs, counts, is_softmax, strategy)
    if is_softmax:
        np.exp(strategy, out=strategy)
    _normalise(strategy, counts)


@njit(cache=True, nogil=True, error_model="numpy")
def _shift(outputs: Floats, counts: Indices, is_softmax: bool, shifted: Floats) -> None:
    """To logits whose best is 0, or to what regret matching plays in proportion to."""
    best, stop, zero = np.empty(outputs.shape[1], np.float32), 0, np.float32(0)
    for count in counts:
        start, stop, best[:] = stop, stop + count, -np.inf
        for row in range(start, stop):
            for hand in range(len(best)):
                best[hand] = max(best[hand], outputs[row, hand])
        for row in range(start, stop):
            given, made = outputs[row], shifted[row]
            for hand in range(len(best)):
                if is_softmax:
                    logit = given[hand] - best[hand]
                    made[hand] = logit if logit > -_NEGLIGIBLE else np.float32(-np.inf)
                else:
                    is_best = np.float32(given[hand] == best[hand])
                    made[hand] = max(given[hand], zero) if best[hand] > 0 else is_best


@njit(cache=True, nogil=True, error_model="numpy")
def _normalise(mass: Floats, counts: Indices) -> None:
    total, stop = np.empty(mass.shape[1], np.float32), 0
    for count in counts:
        start, stop, total[:] = stop, stop + count, 0
        for row in range(start, stop):
            for hand in range(len(total)):
                total[hand] += mass[row, hand]
        for row in range(start, stop):
            for hand in range(len(total)):
                mass[row, hand] /= total[hand]


@njit(inline="always")
def _best(outputs: Floats, legal: Mask, row: int) -> float:
    best = np.float32(-np.inf)
    for action in range(outputs.shape[1]):
        if legal[row, action]:
            best = max(best, outputs[row, action])
    return best  # type: ignore[return-value]
