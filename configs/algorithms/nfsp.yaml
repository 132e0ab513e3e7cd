# NFSP in any larger game.
algorithm:
  name: nfsp
  anticipation: 0.4
  replay: 5000
policy: average

sampler:
  name: outcome
  traversals: 2000
  schedule: [[0, 1]]
  epsilon: 0.1

advantage:
  hidden: [64, 64]
  steps: 10
  batch: 512
  sync: 10
  learning_rate: 6e-3

average:
  hidden: [64, 64]
  loss: cross_entropy
  steps: 10
  batch: 512
  sync: 10
  learning_rate: 2e-3
  memory: 2e5
  weight_exponent: 1
  every: 20
