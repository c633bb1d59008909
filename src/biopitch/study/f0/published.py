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
