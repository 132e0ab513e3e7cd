# Stands in for nl_leduc.yaml where the `block` sampler cannot be used, such as against a pool.
game: nl_leduc
minutes: 2
learners: auto

sampler:
  runouts: 4

advantage:
  learning_rate: 3e-3
  sync: 10

average:
  loss: cross_entropy
  steps: 2500
  sync: 10
