"""What Best et al. 2025 printed of their corpus, for use without its audio."""

# Table 2: the group of each of the paper's taxa, by the name of its folder in the deposit.
PAPER_GROUPS = {
    "canids": "salient harmonic",
    "spotted_hyenas": "salient harmonic",
    "little_owls": "salient harmonic",
    "bottlenose_dolphins": "salient non-harmonic",
    "rodents": "salient non-harmonic",
    "hummingbirds": "salient non-harmonic",
    "disk-winged_bats": "salient non-harmonic",
    "Reunion_grey_white_eyes": "salient non-harmonic",
    "monk_parakeets": "non-salient harmonic",
    "lions": "non-salient harmonic",
    "orangutans": "non-salient harmonic",
    "long-billed_hermits": "non-salient harmonic",
    "dolphins": "non-salient non-harmonic",
    "La_Palma_chaffinches": "non-salient non-harmonic",
}
# Table 1: the number of calls, and their mean SNR in decibels.
PAPER_CALLS = {
    "canids": (2_282, 5.7),
    "spotted_hyenas": (571, 6.3),
    "little_owls": (1_283, 7.2),
    "bottlenose_dolphins": (669, 5.4),
    "rodents": (224_705, -5.0),
    "hummingbirds": (13_680, 5.5),
    "disk-winged_bats": (340, 1.6),
    "Reunion_grey_white_eyes": (1_174, 10.6),
    "monk_parakeets": (233, 7.9),
    "lions": (164, 13.5),
    "orangutans": (1_548, 3.0),
    "long-billed_hermits": (160, 7.0),
    "dolphins": (1_113, -7.6),
    "La_Palma_chaffinches": (347, 7.9),
}
# Table 3: the window in milliseconds, the step as a fraction of it, and the slow-down. The owls' 13 ms is a misprint.
PAPER_SETTINGS = {
    "canids": (64, 1 / 8, 1),
    "spotted_hyenas": (256, 1 / 8, 1),
    "little_owls": (13, 1 / 8, 1),
    "bottlenose_dolphins": (11, 1 / 8, 20),
    "rodents": (2, 1 / 8, 50),
    "hummingbirds": (12, 1 / 16, 5),
    "disk-winged_bats": (1, 1 / 16, 20),
    "Reunion_grey_white_eyes": (23, 1 / 16, 5),
    "monk_parakeets": (12, 1 / 16, 3),
    "lions": (128, 1 / 8, 0.5),
    "orangutans": (47, 1 / 8, 1),
    "long-billed_hermits": (12, 1 / 16, 5),
    "dolphins": (8, 1 / 8, 20),
    "La_Palma_chaffinches": (23, 1 / 16, 5),
}
# Table 4: the pitch accuracy of crepe-consp without Viterbi smoothing, and with it.
PAPER_VITERBI = {
    "canids": (0.73, 0.74),
    "spotted_hyenas": (0.94, 0.91),
    "little_owls": (0.89, 0.87),
    "bottlenose_dolphins": (0.93, 0.91),
    "rodents": (0.89, 0.90),
    "hummingbirds": (0.63, 0.63),
    "disk-winged_bats": (0.73, 0.73),
    "Reunion_grey_white_eyes": (0.71, 0.71),
    "monk_parakeets": (0.30, 0.30),
    "lions": (0.47, 0.48),
    "orangutans": (0.51, 0.51),
    "long-billed_hermits": (0.42, 0.40),
    "dolphins": (0.24, 0.24),
    "La_Palma_chaffinches": (0.28, 0.28),
}
