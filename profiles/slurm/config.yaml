# Each rule states its memory and run time, and both double on a retry. Downloads run on the
# submitting node. GPUs are requested when the config says `gpus: 1`. See docs/clusters.md.
executor: slurm
jobs: 200
cores: 8 # the most that one job or group of jobs asks for
local-cores: 2
retries: 2
latency-wait: 60
slurm-status-command: squeue # works with or without an accounting database
# default-resources:
#   slurm_partition: short
#   slurm_account: my_lab

# Jobs of a few seconds are submitted 16 at a time.
groups:
  list_calls: listing
  characterise_calls: describing
group-components:
  listing: 16
  describing: 16
