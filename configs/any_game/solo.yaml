# One player, in a game that steps slowly or is too long to branch in.
minutes: 5
learners: auto
policy: current

sampler:
  name: outcome
  traversals: 100
  schedule: [[20, 1], [200, 2]]
  epsilon: 0.1
  trace: 0.9
  baseline:
    steps: 60
    batch: 512
    sync: 10
    learning_rate: 3e-3

regret:
  name: discounted
  visit_prior: 1e-12
  rehearsal: 0

advantage:
  hidden: [64, 64]
  steps: 40
  batch: 512
  sync: 10
  learning_rate: 2e-3

average:
  loss: cross_entropy
  sync: 10
  memory: 2e5

eval:
  policies: [average, current]
