# Any other enumerated game.
minutes: 3
learners: auto

sampler:
  traversals: 2000
