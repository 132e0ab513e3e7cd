"""What is kept of the samples, and the targets that it gives."""
