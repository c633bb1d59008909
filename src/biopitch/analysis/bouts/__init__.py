"""From calls to bouts, such as songs: where one ends, what it is like, and the order of its types."""

USUAL_GAP_S = 1.0  # a common criterion for songs and bat passes
