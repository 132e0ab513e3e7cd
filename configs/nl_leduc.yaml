game: nl_leduc
minutes: 2
learners: 2

sampler:
  name: range
  traversals: 12
  schedule: [[0, 1]]

regret:
  visit_prior: 1e-12
  visit_exponent: 0.5
