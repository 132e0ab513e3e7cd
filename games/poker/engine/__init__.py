"""The rules: cards, betting, showdowns, and information sets as keys."""
