"""Annotation formats. Each module's ``read`` returns selections, or None if the file is not its kind."""
