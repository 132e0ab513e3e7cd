"""Information sets as the networks' features."""
