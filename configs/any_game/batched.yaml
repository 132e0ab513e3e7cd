# A user's batched game that is short enough to branch in.
minutes: 5
learners: auto

regret:
  name: discounted
  visit_prior: 3e-3
  visit_exponent: 0.4
  discount_exponent: 1.25
  margin: 0.3

advantage:
  hidden: [64, 64, 64]
  steps: 24
  batch: 256
  passes: 1
  optimizer: soap
  learning_rate: 6e-3
  cooling: 0.4

average:
  loss: cross_entropy
  learning_rate: 1.5e-2
  batch: 512
  optimizer: soap
  weight_exponent: 3
