"""Signal processing that knows nothing of animals: spectra, filters, resampling, Viterbi."""
