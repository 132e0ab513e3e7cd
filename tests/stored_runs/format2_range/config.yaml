game:
  name: nl_leduc
  players: 2
  stack: [3.0]
  small_blind: 50
  big_blind: 100
  ante: 0
  ranks: 3
  suits: 2
  hole_cards: 1
  board: [1]
  betting: no_limit
  bet_sizes: [1.0]
  pot_fractions: [[0.5, 1.0]]
  all_in: true
  cap: null
  limp: true
  encoder: strength
  big_blind_ante: 0
  rake: 0.0
  rake_cap: null
  no_flop_no_drop: false
  payouts: []
  other_stacks: []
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
  name: range
  traversals: 3
  schedule: [[20, 1.0], [100, 3.0]]
  runouts: 4
  stratified: true
  merge_rows: true
  frontier: 65536
  hands: 24
  heads: false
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
  steps: 8
  batch: 1024
  draw: weighted
  optimizer: adam
  learning_rate: 0.03
  anneal: true
  sync: 10
  clip: null
  ridge: null
  start: warm
  passes: 0.0
  slack: null
average:
  network: null
  hidden: [6]
  steps: 20
  batch: 1024
  draw: weighted
  optimizer: adam
  learning_rate: 0.03
  anneal: true
  sync: 10
  clip: null
  ridge: null
  memory: 1000000
  weight_exponent: null
  loss: cross_entropy
  every: null
  at_minutes: []
