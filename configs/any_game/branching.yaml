# Several players, in a game that steps slowly but has few decisions, as poker has.
minutes: 5
learners: auto
policy: average

sampler:
  traversals: 300
  schedule: [[20, 1], [200, 3], [2000, 10]]

regret:
  name: discounted
  visit_prior: 0.04
  visit_exponent: 0.4
  discount_exponent: 1.25
  margin: 0.3

advantage:
  hidden: [64, 64, 64]
  steps: 24
  batch: 256
  optimizer: soap
  learning_rate: 6e-3
  cooling: 0.4

average:
  loss: cross_entropy
  optimizer: soap
  batch: 512
  memory: 2e5
  weight_exponent: 3
  every: 100

eval:
  policies: [average]
