"""Heads-up poker as everyone at the table sees it: the betting tree, and ranges of holdings."""
