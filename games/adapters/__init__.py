"""Games from elsewhere as batched games: OpenSpiel, Gymnasium, PettingZoo and plain classes."""
