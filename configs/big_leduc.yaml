game: big_leduc
minutes: 5
learners: 2
