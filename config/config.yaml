# The demo: both papers, and call finding, on a small generated corpus, offline. config/README.md lists every key.
name: demo

f0:
  taxa:
    # Infrasound with a weak fundamental; a harmonic call with subharmonics; faint ultrasound.
    - {name: rumbles, source: synthetic, window_ms: 400, step: 0.25, slowdown: 0.1, resample_hz: 400}
    - {name: howls, source: synthetic, window_ms: 48, step: 0.5, slowdown: 1, resample_hz: 4000}
    - {name: squeaks, source: synthetic, window_ms: 1, step: 0.667, slowdown: [80, 40]}
  trackers:
    [biopitch, praat, pyin, basic-pitch, swift-f0, pesto-music, pesto-bio, crepe-music, crepe-heterosp, crepe-consp]
  skip_missing: true
  crepe: {capacity: tiny, folds: 2, max_steps: 20, batch_size: 16}
  pesto: {max_steps: 120, batch_size: 16, learning_rate: 0.003}

finding:
  taxa:
    - {name: barks, source: synthetic}
    - {name: trills, source: synthetic}

fm:
  datasets:
    - {name: songbirds, source: synthetic}
  robustness: [songbirds]
  classifier: {folds: 5}
