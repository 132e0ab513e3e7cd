game: leduc
minutes: 1
learners: 2
