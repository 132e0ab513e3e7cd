# The chosen power sits in seat 0, and learns to play against six uniform players.
game: diplomacy
minutes: 20
learners: auto
policy: current

matchmaker:
  pool: [{player: uniform, eval: false}]
  seats: [0]

sampler:
  name: outcome
  traversals: 60
  schedule: [[20, 1], [60, 2]]
  epsilon: 0.25
  trace: 0.7
  baseline:
    hidden: [32]
    steps: 15
    learning_rate: 2e-3

# A game costs far more than a fit, so all samples are kept and used again.
regret:
  name: linear
  memory: 3e5

advantage:
  hidden: [32]
  steps: 60
  batch: 512
  learning_rate: 1e-3

average:
  hidden: [32]
  loss: cross_entropy
  steps: 600
  memory: 1e5

eval:
  method: match
  opponent: uniform
  policies: [current]
  hands: 100
