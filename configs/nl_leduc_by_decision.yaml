# For nl_leduc when a choice rules out the `block` sampler, such as a pool or your own network.
game: nl_leduc
minutes: 2
learners: auto

sampler:
  name: external
  runouts: 4

advantage:
  learning_rate: 3e-3
  sync: 10

average:
  loss: cross_entropy
  steps: 2500
  sync: 10
