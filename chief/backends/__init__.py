"""Where the actors run: in this process, on a private Ray, or on a cluster."""
