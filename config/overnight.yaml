# The F0 paper's calls, with every tracker that needs no training. docs/papers.md gives the credentials and the cost.
#   biopitch run --cores 8 --configfile config/overnight.yaml
name: overnight

# Data that may not be in the deposit. Without them the rest runs, and the report says what is absent.
folders: {}
#   bottlenose_dolphins: data/bottlenose_dolphins

f0:
  # Each tracker gets its best of the paper's slow-down, twice it and four times it. To fit a night, frames are
  # fewer than in the paper; and the rodents, which are nine calls in ten, have the paper's slow-down alone.
  taxa:
    - {name: canids, source: dryad, window_ms: 64, step: 0.25, slowdown: [1, 2, 4], resample_hz: 16000, expected_files: 2282}
    - {name: spotted_hyenas, source: dryad, window_ms: 256, step: 0.25, slowdown: [1, 2, 4], resample_hz: 8000, expected_files: 571}
    - {name: little_owls, source: dryad, window_ms: 128, step: 0.25, slowdown: [1, 2, 4], resample_hz: 4000, expected_files: 1283}
    - {name: bottlenose_dolphins, source: dryad, optional: true, window_ms: 10.667, step: 0.25, slowdown: [20, 40, 80], resample_hz: 96000, expected_files: 669}
    - {name: rodents, source: dryad, window_ms: 2.048, step: 1, slowdown: 50, resample_hz: 250000, expected_files: 224705}
    # The hummingbirds' clips are named RECORDING_N.wav, after 881 recordings.
    - {name: hummingbirds, source: dryad, window_ms: 11.61, step: 0.25, slowdown: [5, 10, 20], resample_hz: 44100, expected_files: 13680, group_pattern: '^(.+)_\d+$'}
    - {name: disk-winged_bats, source: dryad, window_ms: 1.28, step: 0.25, slowdown: [20, 40, 80], resample_hz: 400000, expected_files: 340}
    - {name: Reunion_grey_white_eyes, source: dryad, window_ms: 23.22, step: 0.25, slowdown: [5, 10, 20], resample_hz: 44100, expected_files: 1174}
    - {name: monk_parakeets, source: dryad, window_ms: 11.61, step: 0.25, slowdown: [3, 6, 12], resample_hz: 44100, expected_files: 233}
    - {name: lions, source: dryad, window_ms: 128, step: 0.25, slowdown: [0.5, 1, 2], resample_hz: 16000, expected_files: 164}
    - {name: orangutans, source: dryad, window_ms: 46.44, step: 0.25, slowdown: [1, 2, 4], resample_hz: 44100, expected_files: 1548}
    - {name: long-billed_hermits, source: dryad, window_ms: 11.61, step: 0.25, slowdown: [5, 10, 20], resample_hz: 44100, expected_files: 160}
    - {name: dolphins, source: dryad, window_ms: 8, step: 0.25, slowdown: [20, 40, 80], resample_hz: 192000, expected_files: 1113}
    - {name: La_Palma_chaffinches, source: dryad, window_ms: 23.22, step: 0.25, slowdown: [5, 10, 20], resample_hz: 44100, expected_files: 347}
  trackers: [biopitch, praat, pyin, basic-pitch, swift-f0, pesto-music, crepe-music]
  praat: {floor_hz: [27.5, 220]}
  published_scores: true
