from biopitch.io.running import growing

# The command has already listed the files that are new or changed; see biopitch.lab.batch.
TARGET = "staged/summary.json"


rule measure_recordings:
    """Measure one shard's recordings, saving each result as soon as it is known."""
    input:
        tasks="shards/{shard}.json",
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


rule collect_results:
    """Join the recordings' results into the tables and the review page."""
    input:
        batch="batch.json",
        done=expand("shards/{shard}.done", shard=config["batch"]["shards"]),
    output:
        summary="staged/summary.json",
    log:
        "logs/collect_results.log",
    conda:
        "../envs/core.yaml"
    resources:
        mem_mb=growing(3000),
        runtime=growing(60),
    script:
        "../scripts/collect_results.py"
