from biopitch.workflow.resources import growing

# The command has already listed the recordings that are new or changed, and joins their results itself.
TARGET = expand("shards/{shard}.done", shard=config["batch"]["shards"])


rule measure_recordings:
    """Measure one shard's recordings, saving each result as soon as it is known."""
    input:
        tasks="shards/{shard}.pickle",
    output:
        done=touch("shards/{shard}.done"),
    log:
        "logs/measure_recordings/{shard}.log",
    conda:
        "../envs/core.yaml"
    resources:
        mem_mb=growing(3000),
        runtime=growing(480),
    script:
        "../scripts/measure_recordings.py"
