# A user's batched game that is short enough to branch in: the keys' own defaults.
minutes: 5
learners: auto
