# Any other enumerated game.
minutes: 3
learners: 2

sampler:
  traversals: 2000
