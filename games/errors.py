"""The errors that every layer may raise. Their messages are written for the user."""


class UsageError(ValueError):
    """A mistake in what the user asked for. The command line exits with status 2."""


class TrainingError(RuntimeError):
    """A run failed for a known reason. The command line exits with status 1."""


class LostError(TrainingError):
    """An actor died or froze, through no fault of the config or the game: worth another try."""
