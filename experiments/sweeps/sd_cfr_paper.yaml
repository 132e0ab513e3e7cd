# The Single Deep CFR paper's comparison on Leduc. Each run gives SD-CFR as `single`, and Deep CFR as
# `average`.
config: leduc_paper
seeds: 3
iterations: 1800 # two hours on two cores
eval: {policies: [single, average], every: 10, share: 1}
