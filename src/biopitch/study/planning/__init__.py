"""What the rules ask before any job runs: which files, shards, settings and code each job depends on."""
