# NFSP in a game that a hidden layer can memorise. leduc.yaml explains ridge.
algorithm:
  name: nfsp
  anticipation: 0.15
  replay: 60000
policy: average

sampler:
  name: outcome
  traversals: 10000
  schedule: [[0, 1]]
  epsilon: 0.1

advantage:
  hidden: [192]
  steps: 1
  learning_rate: 1e-3
  ridge: 1e-7

average:
  hidden: [192]
  steps: 1
  learning_rate: 1e-3
  ridge: 1e-7
  weight_exponent: 1
  every: 20
