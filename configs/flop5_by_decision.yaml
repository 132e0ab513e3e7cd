# For flop5 when a choice rules out the `block` sampler, such as a pool or your own network.
game: flop5
minutes: 5
learners: auto
policy: average

sampler:
  name: range
  traversals: 600
  hands: 24

regret:
  visit_prior: 1e-12
  visit_exponent: 0.5
  rehearsal: 0

advantage:
  hidden: [64, 64, 64]
  steps: 60
  sync: 10
  learning_rate: 2e-3

average:
  loss: cross_entropy
  steps: 6000
  sync: 10
  memory: 4e6

# An exact best response asks about six times as many hands as fhp's.
eval:
  method: lbr
  policies: [average]
  hands: 50000
