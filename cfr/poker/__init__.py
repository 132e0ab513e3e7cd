"""What is particular to poker. The rest of `cfr` reaches it through registries alone."""
