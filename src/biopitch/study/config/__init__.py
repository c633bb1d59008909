"""A study's settings: their defaults, their schema, and the checks made before any job."""
