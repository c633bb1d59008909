# Loaded on every run, so that a killed one resumes by the same command.
rerun-incomplete: true
# Snakemake's lock outlives a kill. The workflow holds its own, which does not.
nolock: true
keep-going: true
scheduler: greedy
