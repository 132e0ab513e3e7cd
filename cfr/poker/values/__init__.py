"""Value networks: what each hand will win from a point between two rounds, given both ranges."""
