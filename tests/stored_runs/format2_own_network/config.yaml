game:
  name: kuhn
  players: 2
seed: 0
iterations: 3
minutes: null
learners: 1
grow: true
backend: inline
address: local
device:
  name: cpu
  inference: null
  fitting: null
  shared: false
policy: single
single:
  memory: null
matchmaker:
  name: self_play
  pool: []
  self_play: 0.0
  seats: []
eval:
  method: exact
  hands: 20000
  seed: 0
  bets: null
  first_round: null
  minutes: null
  iterations: null
  opponent: null
  every: 5
  share: 0.0
  policies: [single, average, current]
  rate: null
checkpoint:
  minutes: 5.0
  every: null
recovery:
  retries: 3
  patience: 120.0
cluster:
  nodes: 1
  wait: 60.0
algorithm:
  name: deep_cfr
sampler:
  name: external
  traversals: 30
  schedule: [[20, 1.0], [100, 3.0], [400, 4.0], [2000, 60.0]]
  runouts: 0
  stratified: true
  merge_rows: true
  frontier: 65536
  explore: 1.0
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
  network: idea.py:Gated
  hidden: [6]
  steps: 8
  batch: 1024
  draw: weighted
  optimizer: adam
  learning_rate: 0.03
  anneal: true
  sync: 1
  clip: null
  ridge: null
  start: warm
  passes: 0.0
  slack: null
average:
  network: idea.py:Gated
  hidden: [6]
  steps: 20
  batch: 1024
  draw: weighted
  optimizer: adam
  learning_rate: 0.03
  anneal: true
  sync: 1
  clip: null
  ridge: null
  memory: 1000000
  weight_exponent: null
  loss: squared
  every: 100
  at_minutes: []
