"""The values that Stowell & Plumbley 2014 printed, to show beside ours."""

# Table 1: recordings and species.
PAPER_COUNTS = {"PhyllASA": (45, 5), "PassaASA": (762, 84), "PhyllXC": (1390, 56)}
# Table 2: run time as a share of the audio's duration.
PAPER_TIME = {"ss": 0.02, "rm": 0.40, "mp": 0.58, "dd": 1.22}
# Table 3: marginal mean AUC in percent.
PAPER_AUC = {
    "PassaASA": {
        "ss": 67.6,
        "dd": 67.2,
        "rm": 64.3,
        "mp": 62.2,
        "FM+Freq": 69.6,
        "Top-2": 65.8,
        "Freq": 66.9,
        "FM": 58.9,
    },
    "PhyllXC": {
        "ss": 66.5,
        "dd": 65.3,
        "rm": 63.2,
        "mp": 61.6,
        "FM+Freq": 69.5,
        "Top-2": 64.4,
        "Freq": 63.6,
        "FM": 59.1,
    },
}
# Table 4: information gain in bits, in the order of ``settings.FEATURES``.
PAPER_GAIN = {
    "PhyllASA": {
        "ss": (0.6906, 1.0224, 0.8084, 0.0, 0.7994, 1.1928, 1.1266),
        "rm": (0.7754, 1.1516, 0.4748, 0.3998, 1.0786, 1.3878, 1.2131),
        "mp": (0.6556, 0.9213, 0.4273, 0.0, 1.5667, 1.3591, 0.5314),
        "dd": (0.7754, 0.9984, 0.6587, 0.4396, 0.8461, 1.1874, 0.6165),
    },
    "PassaASA": {
        "ss": (0.4767, 1.2387, 0.9432, 0.0, 0.8563, 0.5648, 0.4964),
        "rm": (0.43, 1.2701, 0.9629, 0.0, 0.5194, 0.6424, 0.0),
        "mp": (0.0, 1.0457, 0.7343, 0.0, 0.5098, 0.4747, 0.0),
        "dd": (0.8353, 1.3133, 0.7708, 0.4039, 0.8533, 0.5923, 0.5079),
    },
    "PhyllXC": {
        "ss": (0.29, 0.83, 0.428, 0.0, 0.525, 0.603, 0.459),
        "rm": (0.286, 0.653, 0.474, 0.0, 0.494, 0.669, 0.331),
        "mp": (0.0, 0.541, 0.412, 0.0, 0.427, 0.38, 0.238),
        "dd": (0.286, 0.752, 0.467, 0.0, 0.336, 0.558, 0.449),
    },
}


def paper_dataset(name: str) -> str:
    """Which of the paper's datasets one of a study stands for, as ``PhyllXC-published`` does; empty for none."""
    stem = name.partition("-")[0]
    return stem if stem in PAPER_COUNTS else ""
