game: holdem(encoder=texture)
minutes: 30
learners: auto
policy: average # a query of `single` would run hundreds of networks

sampler:
  name: block
  traversals: 128
  # Iterations only set how often a network is stored, so they lengthen to save disk.
  schedule: [[0, 1], [400, 16]]
  runouts: 16
  response: 0.1 # 0.2 gives away less on the river, but wins less from weaker players

advantage:
  hidden: [128, 64]
  learning_rate: 1.5e-3
  slack: 0.15
  sync: 16

average:
  hidden: [128, 64]
  learning_rate: 4e-3
  weight_exponent: 3
  at_minutes: [2, 10]

eval:
  method: lbr
  hands: 10000
  policies: [average]
