game:
  name: leduc
  players: 2
  ranks: 3
  cap: 2
seed: 0
iterations: 3
minutes: null
learners: 1
backend: inline
address: local
device: cpu
policy: single
eval:
  every: 5
  share: 0.0
sampler:
  name: external
  traversals: 3000
  schedule: [[20, 1.0], [100, 3.0], [400, 4.0], [2000, 60.0]]
  actions: null
  depth: null
  stratified: true
  merge_rows: true
  frontier: 65536
regret:
  name: discounted
  memory: 1000000
  weight_exponent: 1.0
  discount_exponent: 1.5
  discount_offset: 1.0
  visit_prior: 0.1
  rehearsal: 20000
  visit_exponent: 0.0
advantage:
  hidden: [8]
  steps: 2
  batch: 1024
  draw: weighted
  optimizer: adam
  learning_rate: 0.001
  anneal: true
  clip: null
  ridge: 1.0e-07
  start: warm
average:
  hidden: [8, 8]
  steps: 20
  batch: 1024
  draw: weighted
  optimizer: adam
  learning_rate: 0.001
  anneal: true
  clip: null
  ridge: 1.0e-08
  memory: 1000000
  weight_exponent: null
  every: 100
