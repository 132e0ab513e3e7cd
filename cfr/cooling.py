"""How learning rates and temperatures fall as a run goes on."""

_WARM_ITERATIONS = 20


def cooled(iteration: int, exponent: float) -> float:
    """A factor that starts near 1, and then falls as a power of the iteration."""
    return float((1 + iteration / _WARM_ITERATIONS) ** -exponent)
