game: fhp
minutes: 10
learners: 2
policy: average # an exact best response to `single` takes minutes for each iteration

sampler:
  name: range
  heads: true
  traversals: 128
  hands: 48
  schedule: [[0, 1]]

# Hands seldom repeat, so every row takes its mean advantage and none is rehearsed.
regret:
  visit_prior: 1e-12
  visit_exponent: 0.5
  rehearsal: 0

advantage:
  hidden: [128, 128, 128]
  steps: 14
  batch: 512
  sync: 4
  optimizer: rotated_adam
  learning_rate: 1.5e-3
  slack: 0.3

average:
  hidden: [128, 128, 128]
  loss: cross_entropy
  steps: 1500
  sync: 10
  learning_rate: 4e-3
  memory: 2e7

eval:
  policies: [average]
