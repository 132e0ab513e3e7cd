# An enumerated game with up to 190 information sets a player. leduc.yaml explains these.
minutes: 1
learners: 1

sampler:
  traversals: 3000
  schedule: [[20, 1], [100, 3], [400, 4], [2000, 60]]

regret:
  name: discounted
  visit_prior: 0.1
  visit_exponent: 0

advantage:
  hidden: [192]
  steps: 2
  learning_rate: 1e-3
  ridge: 1e-7

average:
  hidden: [192]
  steps: 20
  learning_rate: 1e-3
  loss: squared
  ridge: 1e-8
  every: 100
