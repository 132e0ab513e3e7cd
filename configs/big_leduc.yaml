# The defaults of all other keys were tuned on this game.
game: big_leduc
minutes: 5
learners: auto
