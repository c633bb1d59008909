"""Learn from a user's own calls: which are wanted, how they are cut, their labels and their types."""
