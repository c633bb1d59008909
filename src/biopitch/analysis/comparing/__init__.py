"""Compare calls: their shapes, the distances between them, clusters, and whether groups differ."""
