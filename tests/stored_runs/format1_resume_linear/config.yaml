game:
  name: kuhn
  players: 2
seed: 0
iterations: 3
minutes: null
learners: 2
backend: inline
address: local
device:
  name: cpu
  inference: null
  fitting: null
policy: single
eval:
  every: 5
  share: 0.0
  method: exact
  policies: [single, average, current]
  hands: 20000
  bets: null
  first_round: 1
  opponent: always_call
checkpoint:
  minutes: 5.0
  every: null
recovery:
  retries: 3
  patience: 120.0
cluster:
  nodes: 1
  wait: 60.0
sampler:
  name: external
  traversals: 50
  schedule: [[20, 1.0], [100, 3.0], [400, 4.0], [2000, 60.0]]
  actions: null
  depth: null
  explore: 1.0
  hands: 24
  runouts: 0
  stratified: true
  merge_rows: false
  frontier: 65536
regret:
  name: linear
  memory: 40
  weight_exponent: 1.0
  discount_exponent: 1.5
  discount_offset: 1.0
  visit_prior: 0.1
  rehearsal: 20000
  visit_exponent: 0.0
advantage:
  hidden: [4]
  steps: 5
  batch: 1024
  draw: weighted
  optimizer: adam
  learning_rate: 0.001
  anneal: true
  sync: 1
  clip: null
  ridge: 1.0e-07
  start: warm
average:
  hidden: [4]
  steps: 5
  batch: 1024
  draw: weighted
  optimizer: adam
  learning_rate: 0.001
  anneal: true
  sync: 1
  clip: null
  ridge: 1.0e-08
  memory: 40
  weight_exponent: null
  loss: squared
  every: 100
  at_minutes: []
