"""The `block` sampler, which feeds the `towers` networks."""
