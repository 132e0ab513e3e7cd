"""A spot: heads-up hold'em from a given board and pot, between two ranges."""
