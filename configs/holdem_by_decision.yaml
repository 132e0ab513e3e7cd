# For holdem when a choice rules out the `block` sampler, such as a pool or your own network.
game: holdem
minutes: 30
learners: auto
policy: average # a query of `single` would run hundreds of networks

sampler:
  name: external
  traversals: 6000
  schedule: [[20, 1], [200, 2.5]]
  # Full branching spends most rows on raising wars; this buys four times the deals.
  explore: 0.2
  runouts: 8

# Information sets seldom repeat, so every row takes its mean advantage and none is rehearsed.
regret:
  visit_prior: 1e-12
  rehearsal: 0

advantage:
  hidden: [64, 64, 64]
  steps: 120
  sync: 10
  batch: 1024
  learning_rate: 1.5e-3

average:
  hidden: [96, 96, 96]
  loss: cross_entropy
  steps: 6000
  sync: 10
  batch: 1024
  learning_rate: 3e-3
  memory: 4e6
  at_minutes: [2]

eval:
  method: lbr
  policies: [average]
  hands: 10000
