"""Diplomacy without negotiation, on the engine of the `diplomacy` package."""
