# The value networks behind `solve --fast`. docs/values.md explains the method and its keys.
game: holdem(encoder=cards) # it gives only the deck, and this encoder builds no tables
minutes: 60
learners: auto
algorithm: values

average:
  weight_exponent: 5

eval:
  method: locked
  share: 0.05
