"""F0 trackers. ``registry`` names them, ``runner`` runs any of them, and each has an adapter in its own module."""
