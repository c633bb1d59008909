"""Synthetic field recordings with known answers, from which the finder and the tracker both learn."""
