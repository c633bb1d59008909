"""``biopitch track`` and ``biopitch fm``: a lab's own recordings in, measurements out."""
