"""What poker hands and moves are worth, if everyone plays on as a policy does."""
