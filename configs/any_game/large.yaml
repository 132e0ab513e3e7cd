# Several players, in a game that steps slowly or is too long to branch in.
minutes: 5
learners: auto
policy: average

sampler:
  name: outcome
  traversals: 1500
  schedule: [[20, 1], [200, 2]]
  epsilon: 0.4
  trace: 0.9
  baseline:
    steps: 30
    batch: 512
    sync: 10
    learning_rate: 2e-3

regret:
  visit_prior: 1e-12
  rehearsal: 0

advantage:
  hidden: [64, 64]
  steps: 30
  batch: 512
  sync: 10
  learning_rate: 2e-3

average:
  loss: cross_entropy
  sync: 10
  memory: 2e5

eval:
  policies: [average, current]
