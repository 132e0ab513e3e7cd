game: fhp
minutes: 10
learners: auto
policy: average # an exact best response to `single` takes seconds for each iteration

sampler:
  name: block
  traversals: 256
  # Iterations only set how often a network is stored, so they lengthen to save disk.
  schedule: [[0, 1], [400, 16]]
  runouts: 1
  boards: 8
  hands: 96
  breadth: 1000 # the whole betting tree
  tremble: 5e-4
  response: 16
  early_response: 0.25
  whole_last_round: true
  temperature: 0.004

advantage:
  hidden: [96, 48]
  learning_rate: 6e-3
  sync: 16

average:
  weight_exponent: 3

eval:
  policies: [average]
