game: fhp
minutes: 10
learners: 2
policy: average

sampler:
  name: range
  traversals: 128
  hands: 24

regret:
  visit_prior: 1e-12
  visit_exponent: 0.5
  rehearsal: 0

advantage:
  hidden: [96, 96, 96]
  steps: 120
  batch: 1024
  learning_rate: 1e-3

average:
  hidden: [128, 128, 128]
  loss: cross_entropy
  steps: 6000
  batch: 2048
  learning_rate: 3e-3
  memory: 4e6
