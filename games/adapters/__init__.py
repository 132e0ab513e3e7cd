"""Games from elsewhere as batched games: OpenSpiel's, Gymnasium's and plain Python classes."""
