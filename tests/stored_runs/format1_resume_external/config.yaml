game:
  name: kuhn
  players: 2
seed: 0
iterations: 3
minutes: null
learners: 1
backend: inline
address: local
device:
  name: cpu
  inference: null
  fitting: null
policy: single
matchmaker:
  name: self_play
  pool: []
  self_play: 0.0
  seats: []
eval:
  every: 5
  share: 0.0
  method: exact
  policies: [single, average, current]
  hands: 20000
  bets: null
  first_round: 1
  rate: null
  opponent: always_call
checkpoint:
  minutes: 5.0
  every: 3
recovery:
  retries: 3
  patience: 120.0
cluster:
  nodes: 1
  wait: 60.0
sampler:
  name: external
  traversals: 40
  schedule: [[20, 1.0], [100, 3.0], [400, 4.0], [2000, 60.0]]
  actions: null
  depth: null
  explore: 0.5
  epsilon: 0.6
  trace: null
  hands: 24
  heads: false
  runouts: 0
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
  hidden: [4]
  steps: 5
  batch: 1024
  draw: weighted
  optimizer: adam
  learning_rate: 0.001
  anneal: true
  sync: 1
  clip: null
  ridge: null
  start: warm
  passes: 0.0
  slack: null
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
  ridge: null
  memory: 20
  weight_exponent: null
  loss: squared
  every: 100
  at_minutes: []
baseline:
  hidden: [64, 64]
  steps: 20
  batch: 1024
  draw: weighted
  optimizer: adam
  learning_rate: 0.003
  anneal: true
  sync: 1
  clip: null
  ridge: null
