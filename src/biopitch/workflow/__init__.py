"""Running Snakemake: launching it, sharding work, and the code that a rule depends on."""
