"""The editor behind ``biopitch review``: a local server, and in static/ the page that it serves."""
