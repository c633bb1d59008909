"""Figures fit for print: calls, contact sheets and comparisons."""
