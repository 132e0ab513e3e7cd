# For fhp when a choice rules out both blocks and heads, such as a pool or `sampler=external`.
game: fhp
minutes: 10
learners: auto
policy: average # an exact best response to `single` takes a minute or two for each iteration

sampler:
  name: range
  heads: false
  traversals: 128
  hands: 24
  schedule: [[20, 1], [200, 1.5]]

# Information sets seldom repeat, so every row takes its mean advantage and none is rehearsed.
regret:
  visit_prior: 1e-12
  visit_exponent: 0.5
  rehearsal: 0

advantage:
  hidden: [96, 96, 96]
  steps: 140
  sync: 10
  learning_rate: 1.5e-3

average:
  hidden: [96, 96, 96]
  loss: cross_entropy
  steps: 8000
  sync: 10
  learning_rate: 4e-3
  memory: 2.5e6

eval:
  policies: [average]
