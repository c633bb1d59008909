"""Synthetic scenes, and the training of the ``biopitch`` tracker's network on them."""
