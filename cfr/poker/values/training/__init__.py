"""Training the value networks: random spots, their true values, and the fit."""
