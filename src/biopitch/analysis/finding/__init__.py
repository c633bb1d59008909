"""Find the calls in a recording that has no boxes."""
