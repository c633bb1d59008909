# The demo: both papers, and call finding, on a small generated corpus, offline. config/README.md lists every key.
name: demo

f0:
  taxa:
    - {name: rumbles, source: synthetic, window_ms: 400, step: 0.125, slowdown: 0.1} # infrasound, weak fundamental
    - {name: howls, source: synthetic, window_ms: 48, step: 0.25, slowdown: 1} # harmonic, with subharmonics
    - {name: trills, source: synthetic, window_ms: 6, step: 0.333, slowdown: [8, 16]} # pure and fast
    - {name: squeaks, source: synthetic, window_ms: 1, step: 0.333, slowdown: 80} # ultrasound, faint
  trackers:
    [biopitch, praat, pyin, basic-pitch, swift-f0, pesto-music, pesto-bio, crepe-music, crepe-heterosp, crepe-consp]
  skip_missing: true
  crepe: {capacity: tiny, folds: 2, max_steps: 40}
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
