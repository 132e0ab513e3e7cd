# With more than two players, nothing guarantees an equilibrium.
game: holdem_6max # in equal time, the `texture` encoder loses to the default `strength`
minutes: 30
learners: auto
# The average network learns from hands against uniform play, which seldom reach ordinary spots.
policy: single

sampler:
  traversals: 3000
  schedule: [[20, 1], [100, 2]]
  runouts: 8
  # Otherwise nearly all rows come from raising wars that the traverser would never start.
  explore: 0.1
  merge_rows: false

# Discounted regret forgets the spots that self-play stops reaching, and ends up folding aces there.
regret:
  name: linear
  memory: 3e6

advantage:
  hidden: [64, 64, 64]
  steps: 80
  sync: 10
  learning_rate: 1.5e-3

average:
  loss: cross_entropy
  steps: 2000
  sync: 10
  learning_rate: 3e-3

eval:
  method: match
  policies: [single]
  every: 50
  hands: 30000
