# Magnetic mirror descent in any larger game.
algorithm:
  name: mmd
  temperature: 0.25
  kl: 1
  magnet_rate: 0.025
policy: average

sampler:
  name: outcome
  traversals: 2000
  schedule: [[0, 1]]
  trace: 0.9
  baseline:
    steps: 10
    batch: 512
    sync: 10
    learning_rate: 2e-3

advantage:
  hidden: [64, 64]
  steps: 12
  batch: 512
  learning_rate: 3e-3

average:
  every: 20
