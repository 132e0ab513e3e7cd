"""CFR by ranges, and the solutions that it gives."""
