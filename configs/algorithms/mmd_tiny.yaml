# Magnetic mirror descent in a game that a hidden layer can memorise.
algorithm:
  name: mmd
  temperature: 0.25
  kl: 2
  magnet_rate: 0.025
  visit_exponent: 0.2
policy: average

sampler:
  name: outcome
  traversals: 30000
  schedule: [[0, 1]]
  trace: 0.6
  baseline:
    hidden: [64]
    steps: 12

advantage:
  hidden: [64, 64]
  steps: 12
  learning_rate: 4e-3

average:
  every: 20
