"""The nouns that every layer shares: sounds, boxes, contours, errors and array types."""
