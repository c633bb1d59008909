"""Training of the network that finds calls."""
