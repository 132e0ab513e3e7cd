# What a user's own algorithm starts from.
policy: average

sampler:
  name: outcome
  traversals: 2000
  schedule: [[0, 1]]

advantage:
  hidden: [64, 64]
  learning_rate: 1e-3

average:
  every: 20
