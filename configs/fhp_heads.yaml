# For fhp when a choice rules out the `block` sampler but allows heads, as `sampler=range` does.
game: fhp
minutes: 10
learners: auto
policy: average # an exact best response to `single` takes minutes for each iteration

sampler:
  name: range
  heads: true
  traversals: 128
  hands: 48
  # Late in a long run, sampling noise is what is left, and fewer networks take less disk.
  schedule: [[0, 1], [1500, 16]]

# Hands seldom repeat, so every row takes its mean advantage and none is rehearsed.
regret:
  visit_prior: 1e-12
  visit_exponent: 0.5
  rehearsal: 0

advantage:
  hidden: [192, 192]
  steps: 12
  passes: 1.1
  batch: 600
  sync: 6
  optimizer: rotated_adam
  learning_rate: 2e-3
  slack: 0.1

average:
  hidden: [192, 192]
  loss: cross_entropy
  steps: 4000
  sync: 10
  learning_rate: 4e-3
  memory: 2e7

eval:
  policies: [average]
