"""Fine-tune CREPE and train PESTO on a study's own calls."""
