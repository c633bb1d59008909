"""The output folder of a batch: its tables, corrections and cache, and their formats."""
