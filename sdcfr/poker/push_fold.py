"""`solve` for push or fold."""

from games.game import Game


def solver_for(game: Game) -> None:
    return None
