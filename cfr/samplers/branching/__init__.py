"""`external` and `multi_outcome`: several of the traverser's actions are followed."""
