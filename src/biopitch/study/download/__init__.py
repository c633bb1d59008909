"""Clients for the services that hold the two papers' data."""
