# Deep CFR, NFSP and mirror descent with their presets, for the same time on one core each.
seeds: 3
grid:
  algorithm: [deep_cfr, nfsp, mmd]
eval.policies: [average]
cases:
  - name: leduc
    game: leduc
    minutes: 1
    average.every: 20
  - name: phantom_ttt
    game: openspiel:phantom_ttt
    minutes: 2
    # Its tree is too large for an exact best response. A learned one is slow, so it comes last.
    eval: {method: learned, minutes: 0.75, hands: 10000, every: 1e6}
