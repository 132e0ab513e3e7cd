"""Fitting a network to weighted rows."""
