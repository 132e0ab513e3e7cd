# The 5-FHP experiment of the Single Deep CFR paper (Steinberger 2019). It takes days on two cores.
# docs/algorithms.md lists where it departs from the paper.
game: flop5(encoder=cards)
iterations: 150
learners: auto
grow: false

sampler:
  name: external
  traversals: 3e5
  schedule: [[0, 1]]
  stratified: false
  merge_rows: false

regret:
  name: linear
  memory: 4e7

advantage:
  hidden: [64, 64, 64]
  steps: 4000
  batch: 10240
  draw: uniform
  learning_rate: 1e-3
  clip: 10
  start: scratch

average:
  hidden: [64, 64, 64]
  loss: cross_entropy
  steps: 20000
  batch: 20480
  draw: uniform
  learning_rate: 1e-3
  clip: 10
  memory: 4e7
  every: 30

eval:
  method: lbr
  policies: [average]
  hands: 1e5
