"""The Chief, the training loop, the run folder, and the backends that host the actors."""
