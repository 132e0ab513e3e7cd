# The flop hold'em experiment of the Deep CFR paper (Brown et al. 2019). It takes days on two cores.
# docs/algorithms.md lists where it departs from the paper.
game: fhp(encoder=cards)
iterations: 450
learners: auto
grow: false
policy: average

sampler:
  name: external
  traversals: 10000
  schedule: [[0, 1]]
  stratified: false
  merge_rows: false

regret:
  name: linear
  memory: 4e7

advantage:
  hidden: [64, 64, 64]
  steps: 4000
  batch: 10000
  draw: uniform
  learning_rate: 1e-3
  clip: 1
  start: scratch

average:
  hidden: [64, 64, 64]
  loss: cross_entropy
  steps: 4000
  batch: 10000
  draw: uniform
  learning_rate: 1e-3
  clip: 1
  memory: 4e7
  every: 25

eval:
  policies: [average]
