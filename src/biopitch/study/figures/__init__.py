"""The two papers' figures and tables, drawn from a study's results."""
