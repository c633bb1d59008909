"""The F0 benchmark of Best et al. 2025: calls, their character, and the scores of trackers."""
