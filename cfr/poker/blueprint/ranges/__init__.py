"""The `range` sampler, and the `heads` network that can go with it."""
