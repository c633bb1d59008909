"""``biopitch compare``: the tables, words, figures and page of a comparison."""
