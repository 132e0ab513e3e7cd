game: outlaw
minutes: 1
learners: 1
policy: current

sampler:
  name: outcome
  # The baseline learns the far future a few steps an iteration, so early ones are small.
  traversals: 400
  schedule: [[60, 1], [200, 8]]
  epsilon: 0.1
  trace: 0.9
  baseline:
    hidden: [96]
    steps: 5
    batch: 8192
    learning_rate: 1e-3
    ridge: 1e-9

regret:
  visit_exponent: 0.5

advantage:
  hidden: [96]
  steps: 10
  batch: 4096
  learning_rate: 3e-3
  ridge: 1e-7

average:
  steps: 300
  loss: cross_entropy
