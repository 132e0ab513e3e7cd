# Magnetic mirror descent in a game that a hidden layer can memorise.
algorithm:
  name: mmd
  temperature: 0.1
  kl: 2
  visit_exponent: 0.5
policy: average

sampler:
  name: outcome
  traversals: 5000
  schedule: [[0, 1]]
  trace: 0.9
  baseline:
    hidden: [64]
    steps: 4

advantage:
  hidden: [64, 64]
  steps: 12
  learning_rate: 2e-3

average:
  every: 20
