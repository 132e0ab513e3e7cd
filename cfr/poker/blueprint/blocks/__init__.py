"""The `block` sampler, and the `towers` networks that learn from it."""
