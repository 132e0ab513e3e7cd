"""Games off the main line. Only the registry knows them."""
