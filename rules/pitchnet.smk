rule train_pitchnet:
    """Train the biopitch tracker on synthetic calls alone. Runs only when asked for by name."""
    input:
        code=library("train_pitchnet"),
    output:
        weights="results/pitchnet/weights.onnx",
        losses="results/pitchnet/losses.csv",
    log:
        "results/pitchnet/train.log",
    conda:
        "../envs/neural.yaml"
    resources:
        mem_mb=growing(2000),
        runtime=growing(180),
        gpu=STUDY.gpus or None,
    params:
        settings=STUDY.pitchnet.model_dump(),
    script:
        "../scripts/train_pitchnet.py"
