# The Single Deep CFR paper's comparison on Leduc. Each run gives SD-CFR as `single`, and Deep CFR as
# `average`. The three runs take about two hours on two cores.
config: leduc_paper
seeds: 3
iterations: 500
average.every: 50
eval: {policies: [single, average], every: 10, share: 1}
