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
        settings=STUDY.pitchnet.training(),
    script:
        "../scripts/train_pitchnet.py"


# Then teach it that a tone as even as hum is a voice, if it begins and ends.
use rule train_pitchnet as polish_pitchnet with:
    input:
        start=rules.train_pitchnet.output.weights,
        code=library("train_pitchnet"),
    output:
        weights="results/pitchnet/polished/weights.onnx",
        losses="results/pitchnet/polished/losses.csv",
    log:
        "results/pitchnet/polish.log",
    params:
        settings=STUDY.pitchnet.polishing(),


rule finish_pitchnet:
    """Make the model that ships: round the weights, and learn on synthetic calls how far to trust a contour."""
    input:
        weights=rules.polish_pitchnet.output.weights,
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
