"""The errors that every layer may raise. Their messages are written for the user."""


class UsageError(ValueError):
    """A mistake in what the user asked for. The command line exits with status 2."""


class TrainingError(RuntimeError):
    """A run failed for a known reason. The command line exits with status 1."""
