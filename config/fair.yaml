# The benchmark of docs/results.md: the biopitch tracker beside each ready-made rival at its best.
# The recordings are other people's, and that page names their sources. Each folder holds NAME.wav beside NAME.csv
# (Time, Freq), and each manifest a group for every file. Set the paths, then:
#   biopitch run --configfile config/fair.yaml
#   python benchmarks/fair_table.py results/fair
name: fair

f0:
  manifest: data/calls/manifest.csv
  # Each list starts with a factor that brings the taxon's median F0 to about 1 kHz, as Best et al. 2025 chose theirs.
  taxa:
    - {name: gibbons, path: data/calls/gibbons, window_ms: 32, step: 0.5, slowdown: [1, 2, 4]}
    - {name: monk_parakeets, path: data/calls/monk_parakeets, window_ms: 6, step: 0.5, slowdown: [3, 6, 12]}
    - {name: great_tits, path: data/calls/great_tits, window_ms: 12, step: 0.5, slowdown: [5, 10, 20]}
    - {name: long-billed_hermits, path: data/calls/long-billed_hermits, window_ms: 3, step: 0.5, slowdown: [5, 10, 20]}
    - {name: disk-winged_bats, path: data/calls/disk-winged_bats, window_ms: 1, step: 0.5, slowdown: [40, 80, 160]}
    - {name: mice, path: data/calls/mice, window_ms: 2, step: 0.5, slowdown: [50, 70]}
    - {name: speech, path: data/low-voices/fda_speech, manifest: data/low-voices/manifest.csv, window_ms: 60, step: 0.5}
  trackers: [biopitch, crepe-music, swift-f0, pesto-music, praat, pyin, basic-pitch]
  # The paper's floor, Praat's own default, and one that rules out the subharmonics of a call near 500 Hz.
  praat: {floor_hz: [27.5, 75, 220]}
