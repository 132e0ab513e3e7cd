config: kuhn
iterations: 2
advantage.hidden: [4]
average.hidden: [4]
sampler.traversals: 30
regret.memory: 100
grid:
  regret: [discounted, linear]
