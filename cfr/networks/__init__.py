"""The networks, their files, and fitting them."""
