rule track_calls:
    """Run one tracker on one shard's calls."""
    input:
        calls=CALLS,
        models=lambda w: PLAN.models(w.tracker, w.taxon),
        index=lambda w: each_taxon(
            INDEX, [w.taxon] if w.tracker == "crepe-consp" else []
        ),
        code=lambda w: PLAN.tracker_code(w.tracker),
    output:
        frames=FRAMES,
    log:
        "results/{study}/logs/track_calls/{taxon}/{tracker}/{shard}.log",
    conda:
        lambda w: f"../envs/{PLAN.environment(w.tracker)}.yaml"
    resources:
        mem_mb=growing(3000),
        runtime=growing(240),
        gpu=lambda w: STUDY.gpus if STUDY.gpus and PLAN.needs_torch(w.tracker) else None,
    params:
        settings=lambda w: PLAN.tracking(w.tracker, w.taxon),
        software=tracking_software,
    script:
        "../scripts/track_calls.py"
