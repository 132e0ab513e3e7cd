game: kuhn
minutes: 1
