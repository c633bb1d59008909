"""The two papers: config, plan, downloads, scoring, statistics, figures and the report."""
