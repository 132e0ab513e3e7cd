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
policy: average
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
  name: mmd
  temperature: 0.25
  kl: 2.0
  clip: 0.2
  magnet_rate: 0.025
  cooling: 0.5
  visit_exponent: 0.2
sampler:
  name: outcome
  traversals: 30
  schedule: [[0, 1.0]]
  runouts: 0
  stratified: true
  merge_rows: true
  frontier: 65536
  epsilon: 0.6
  trace: 0.6
  baseline:
    network: null
    hidden: [4]
    steps: 12
    batch: 1024
    draw: weighted
    optimizer: adam
    learning_rate: 0.003
    anneal: true
    sync: 1
    clip: null
    ridge: null
regret:
  name: discounted
  memory: 1000000
  weight_exponent: 1.0
  discount_exponent: 1.5
  discount_offset: 1.0
  visit_prior: 0.001
  rehearsal: 20000
  visit_exponent: 1.0
advantage:
  network: null
  hidden: [6]
  steps: 12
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
  network: null
  hidden: [64, 64, 64]
  steps: 1500
  batch: 1024
  draw: weighted
  optimizer: adam
  learning_rate: 0.006
  anneal: true
  sync: 1
  clip: null
  ridge: null
  memory: 1000000
  weight_exponent: null
  loss: squared
  every: 20
  at_minutes: []
