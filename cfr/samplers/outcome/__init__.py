"""`outcome`: one episode at a time, with a learned baseline."""
