game: nl_leduc
minutes: 2
learners: auto
policy: average # a query of `single` would run hundreds of networks

sampler:
  name: block
  traversals: 128
  # Iterations only set how often a network is stored, so they lengthen to save disk.
  schedule: [[0, 1], [400, 16]]
  runouts: 16
  boards: 3
  hands: 16
  breadth: 100
  tremble: 5e-4

advantage:
  hidden: [128, 32]
  learning_rate: 1e-3
  slack: 0.15
  sync: 16

average:
  hidden: [128, 32]
  learning_rate: 4e-3
  weight_exponent: 3
  every: 10

eval:
  policies: [average]
