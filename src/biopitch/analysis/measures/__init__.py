"""The numbers that describe one call."""
