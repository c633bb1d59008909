"""F0 trackers. Each module holds one ``Tracker``; ``driver`` runs any of them; ``registry`` names them."""
