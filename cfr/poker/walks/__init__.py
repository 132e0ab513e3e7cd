"""Walks over the public tree of heads-up poker, with whole ranges at once."""
