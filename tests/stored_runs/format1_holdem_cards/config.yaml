game:
  name: holdem
  players: 2
  stack: [100.0]
  small_blind: 50
  big_blind: 100
  ante: 0
  ranks: 13
  suits: 4
  hole_cards: 2
  board: [3, 1, 1]
  betting: no_limit
  bet_sizes: [1.0]
  pot_fractions: [[0.5, 1.0]]
  all_in: true
  cap: null
  limp: true
  encoder: cards
seed: 0
iterations: 2
minutes: null
learners: 1
backend: inline
address: local
device: cpu
policy: average
eval:
  every: 5
  share: 0.0
  method: lbr
  policies: [average]
  hands: 10000
  bets: null
  first_round: 1
  opponent: always_call
sampler:
  name: external
  traversals: 20
  schedule: [[20, 1.0], [200, 2.0]]
  actions: null
  depth: null
  hands: 24
  runouts: 8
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
  visit_exponent: 1.0
advantage:
  hidden: [4]
  steps: 30
  batch: 1024
  draw: weighted
  optimizer: adam
  learning_rate: 0.01
  anneal: true
  clip: null
  ridge: null
  start: warm
average:
  hidden: [4]
  steps: 30
  batch: 1024
  draw: weighted
  optimizer: adam
  learning_rate: 0.01
  anneal: true
  clip: null
  ridge: null
  memory: 5000000
  weight_exponent: null
  loss: cross_entropy
  every: null
  at_minutes: [2.0]
