"""Fight prediction: a game of one step, made from the user's files."""
