# Any other enumerated game. Traversals in the same state are expanded once, so many cost little.
minutes: 3
learners: auto

sampler:
  traversals: 10000
  schedule: [[20, 1], [2000, 10]]

regret:
  name: discounted
  visit_prior: 0.04
  visit_exponent: 0.4
  # With less forgetting, old regrets dwarf the new ones, which then drown in the noise of a fit.
  # With more, one mistake in a game that was solved wipes out what the network knew.
  discount_exponent: 1.25
  margin: 0.3

advantage:
  hidden: [64, 64, 64]
  steps: 16
  batch: 1024
  optimizer: soap
  learning_rate: 6e-3
  cooling: 0.6

average:
  loss: cross_entropy
  learning_rate: 1.5e-2
  steps: 1200
  batch: 512
  optimizer: soap
  weight_exponent: 3
