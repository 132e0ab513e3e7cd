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
  policies: [average]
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
  name: block
  traversals: 24
  schedule: [[0, 1.0], [400, 16.0]]
  runouts: 16
  stratified: true
  merge_rows: true
  frontier: 65536
  hands: 16
  boards: 3
  breadth: 100.0
  tremble: 0.0005
  response: 0.2
  early_response: 1.0
  whole_last_round: false
  temperature: 0.0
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
  hidden: [4]
  steps: 60
  batch: 1024
  draw: weighted
  optimizer: adam
  learning_rate: 0.03
  anneal: true
  sync: 16
  clip: null
  ridge: null
  start: warm
  passes: 0.0
  slack: 0.15
average:
  network: null
  hidden: [4]
  steps: 1500
  batch: 1024
  draw: weighted
  optimizer: adam
  learning_rate: 0.03
  anneal: true
  sync: 1
  clip: null
  ridge: null
  memory: 1000000
  weight_exponent: 3.0
  loss: squared
  every: 10
  at_minutes: []
