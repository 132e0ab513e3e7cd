# With more than two players, nothing guarantees an equilibrium.
game: holdem_6max
minutes: 30
learners: 2
# The average network learns from hands against uniform play, which seldom reach ordinary spots.
policy: single

sampler:
  traversals: 1500
  schedule: [[20, 1], [100, 2]]
  runouts: 8

regret:
  visit_prior: 1e-12
  rehearsal: 0

advantage:
  hidden: [64, 64, 64]
  steps: 60
  sync: 10
  batch: 1024
  learning_rate: 1.5e-3

average:
  loss: cross_entropy
  steps: 2000
  sync: 10
  learning_rate: 3e-3

eval:
  method: match
  policies: [single]
  every: 25
  hands: 30000
