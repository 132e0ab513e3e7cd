game: fights
iterations: 20
learners: 1
policy: current

sampler:
  traversals: 20000
  schedule: [[0, 1]]

regret:
  name: linear

# Fights are mostly noise, which any larger network would memorise.
advantage:
  hidden: [4]
  steps: 30
  learning_rate: 1e-2

average:
  hidden: [4]
  loss: cross_entropy
  steps: 300
