"""``biopitch learn``, ``biopitch types`` and ``--model``: from an output folder to a model, and back."""
