rule train_pitchnet:
    """Train the biopitch tracker on synthetic calls alone. Runs only when asked for by name."""
    input:
        start=STUDY.pitchnet.start or [],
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
        settings=STUDY.pitchnet.training(),
    script:
        "../scripts/train_pitchnet.py"


rule finish_pitchnet:
    """Make the model that ships: round the weights, and learn on synthetic calls how far to trust a contour."""
    input:
        weights=rules.train_pitchnet.output.weights,
        code=library("finish_pitchnet"),
    output:
        weights="results/pitchnet/model/weights.onnx",
        reliability="results/pitchnet/model/reliability.json",
    log:
        "results/pitchnet/finish.log",
    conda:
        "../envs/neural.yaml"
    resources:
        mem_mb=growing(2000),
        runtime=growing(30),
    params:
        settings=STUDY.pitchnet.model_dump(include={"judged_calls", "seed"}),
    script:
        "../scripts/finish_pitchnet.py"


rule train_finder:
    """Train the call finder on synthetic field scenes alone. Runs only when asked for by name."""
    input:
        start=STUDY.finder.start or [],
        code=library("train_finder"),
    output:
        weights="results/finder/weights.onnx",
        losses="results/finder/losses.csv",
    log:
        "results/finder/train.log",
    conda:
        "../envs/neural.yaml"
    resources:
        mem_mb=growing(2000),
        runtime=growing(180),
        gpu=STUDY.gpus or None,
    params:
        settings=STUDY.finder.training(),
    script:
        "../scripts/train_finder.py"


rule finish_finder:
    """Make the model that ships: learn on further scenes how likely a sound is a call."""
    input:
        weights=rules.train_finder.output.weights,
        code=library("finish_finder"),
    output:
        weights="results/finder/model/weights.onnx",
        scores="results/finder/model/scores.json",
    log:
        "results/finder/finish.log",
    conda:
        "../envs/neural.yaml"
    resources:
        mem_mb=growing(2000),
        runtime=growing(30),
    params:
        settings=STUDY.finder.model_dump(include={"judged_scenes", "seed"}),
    script:
        "../scripts/finish_finder.py"
