# Both papers from their authors' published numbers, in minutes. It needs a network, but no key, audio or GPU.
#   biopitch run --configfile config/published.yaml
name: published

f0:
  # The scores come from the authors' repository. The settings serve only Table 3.
  taxa:
    - {name: canids, source: published, window_ms: 64, step: 0.125, slowdown: 1, resample_hz: 16000}
    - {name: spotted_hyenas, source: published, window_ms: 256, step: 0.125, slowdown: 1, resample_hz: 8000}
    - {name: little_owls, source: published, window_ms: 128, step: 0.125, slowdown: 1, resample_hz: 4000}
    - {name: bottlenose_dolphins, source: published, window_ms: 10.667, step: 0.125, slowdown: 20, resample_hz: 96000}
    - {name: rodents, source: published, window_ms: 2.048, step: 0.125, slowdown: 50, resample_hz: 250000}
    - {name: hummingbirds, source: published, window_ms: 11.61, step: 0.0625, slowdown: 5, resample_hz: 44100}
    - {name: disk-winged_bats, source: published, window_ms: 1.28, step: 0.0625, slowdown: 20, resample_hz: 400000}
    - {name: Reunion_grey_white_eyes, source: published, window_ms: 23.22, step: 0.0625, slowdown: 5, resample_hz: 44100}
    - {name: monk_parakeets, source: published, window_ms: 11.61, step: 0.0625, slowdown: 3, resample_hz: 44100}
    - {name: lions, source: published, window_ms: 128, step: 0.125, slowdown: 0.5, resample_hz: 16000}
    - {name: orangutans, source: published, window_ms: 46.44, step: 0.125, slowdown: 1, resample_hz: 44100}
    - {name: long-billed_hermits, source: published, window_ms: 11.61, step: 0.0625, slowdown: 5, resample_hz: 44100}
    - {name: dolphins, source: published, window_ms: 8, step: 0.125, slowdown: 20, resample_hz: 192000}
    - {name: La_Palma_chaffinches, source: published, window_ms: 23.22, step: 0.0625, slowdown: 5, resample_hz: 44100}

fm:
  # Each table is found in figshare's own listing: by the dataset's name, or else by the paper's count of recordings.
  # One that cannot be had or read is left out, and the report says why.
  datasets:
    - {name: PhyllASA, table: {figshare: "*PhyllASA*", n_recordings: 45}}
    - {name: PassaASA, table: {figshare: "*PassaASA*", n_recordings: 762}}
    - {name: PhyllXC, table: {figshare: "*PhyllXC*", n_recordings: 1390}}
  # The paper has no baseline from shuffled species, which would take most of the time.
  classifier: {group_by_recordist: false, min_recordings: 1, permutations: 0}
