game: royal_holdem(encoder=texture)
minutes: 30
learners: 2
policy: average

sampler:
  name: block
  traversals: 256
  schedule: [[0, 1], [200, 8]]
  runouts: 16
  breadth: 6

advantage:
  hidden: [128, 64]
  learning_rate: 1e-3
  slack: 0.15

average:
  hidden: [128, 64]
  learning_rate: 2e-3
  weight_exponent: 3

eval:
  method: subgame
  policies: [average]
