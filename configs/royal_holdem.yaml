game: royal_holdem(encoder=texture)
minutes: 30
learners: auto
policy: average # a query of `single` would run hundreds of networks

sampler:
  name: block
  traversals: 256
  # Iterations only set how often a network is stored, so they lengthen to save disk.
  schedule: [[0, 1], [400, 16]]
  runouts: 16
  boards: 16
  breadth: 10
  response: 8
  whole_last_round: true
  temperature: 0.025 # Hedge, as regret matching levels off far higher

advantage:
  hidden: [192, 96]
  learning_rate: 3e-3
  sync: 16

average:
  weight_exponent: 3
  at_minutes: [1, 3, 10]

eval:
  method: lbr
  hands: 10000
  policies: [average]
