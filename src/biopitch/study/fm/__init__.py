"""Frequency modulation features of birdsong (Stowell & Plumbley 2014)."""
