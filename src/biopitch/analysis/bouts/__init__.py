"""From calls to bouts, such as songs: where one ends, what it is like, and the order of its types."""
