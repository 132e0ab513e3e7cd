game:
  name: fhp
  players: 2
  stack: [100.0]
  small_blind: 50
  big_blind: 100
  ante: 0
  ranks: 3
  suits: 3
  hole_cards: 2
  board: [1]
  betting: limit
  bet_sizes: [1.0]
  pot_fractions: [[0.5, 1.0]]
  all_in: true
  cap: 2
  limp: true
  encoder: strength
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
policy: average
matchmaker:
  name: self_play
  pool: []
  self_play: 0.0
  seats: []
eval:
  every: 5
  share: 0.0
  method: exact
  policies: [average]
  hands: 20000
  bets: null
  first_round: 1
  rate: null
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
  name: range
  traversals: 8
  schedule: [[0, 1.0], [1500, 16.0]]
  actions: null
  depth: null
  explore: 1.0
  epsilon: 0.6
  trace: null
  hands: 4
  heads: true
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
  visit_prior: 1.0e-12
  rehearsal: 0
  visit_exponent: 0.5
advantage:
  hidden: [4]
  steps: 12
  batch: 600
  draw: weighted
  optimizer: rotated_adam
  learning_rate: 0.02
  anneal: true
  sync: 6
  clip: null
  ridge: null
  start: warm
  passes: 1.1
  slack: 0.1
average:
  hidden: [4]
  steps: 50
  batch: 1024
  draw: weighted
  optimizer: adam
  learning_rate: 0.05
  anneal: true
  sync: 10
  clip: null
  ridge: null
  memory: 300
  weight_exponent: null
  loss: cross_entropy
  every: null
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
