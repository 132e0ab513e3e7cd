"""How exploitable a policy is."""
