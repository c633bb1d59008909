# Both papers at full size. docs/papers.md gives the steps, the credentials and the cost.
#   snakemake --profile profiles/slurm --configfile config/paper.yaml
name: paper

gpus: 1 # 0 on a cluster without GPUs

# Data that cannot be downloaded. Without them the rest runs, and the report says what is absent.
folders: {}
#   bottlenose_dolphins: data/bottlenose_dolphins
#   PhyllASA: data/PhyllASA
#   PassaASA: data/PassaASA

f0:
  # Windows and sample rates are those of the authors' code. Table 3 rounds the windows, and misprints the owls' as 13 ms.
  taxa:
    - {name: canids, source: dryad, window_ms: 64, step: 0.125, slowdown: 1, resample_hz: 16000, expected_files: 2282}
    - {name: spotted_hyenas, source: dryad, window_ms: 256, step: 0.125, slowdown: 1, resample_hz: 8000, expected_files: 571}
    - {name: little_owls, source: dryad, window_ms: 128, step: 0.125, slowdown: 1, resample_hz: 4000, expected_files: 1283}
    - {name: bottlenose_dolphins, source: dryad, optional: true, window_ms: 10.667, step: 0.125, slowdown: 20, resample_hz: 96000, expected_files: 669}
    - {name: rodents, source: dryad, window_ms: 2.048, step: 0.125, slowdown: 50, resample_hz: 250000, expected_files: 224705}
    # The hummingbirds' clips are named RECORDING_N.wav, after 881 recordings.
    - {name: hummingbirds, source: dryad, window_ms: 11.61, step: 0.0625, slowdown: 5, resample_hz: 44100, expected_files: 13680, group_pattern: '^(.+)_\d+$'}
    - {name: disk-winged_bats, source: dryad, window_ms: 1.28, step: 0.0625, slowdown: 20, resample_hz: 400000, expected_files: 340}
    - {name: Reunion_grey_white_eyes, source: dryad, window_ms: 23.22, step: 0.0625, slowdown: 5, resample_hz: 44100, expected_files: 1174}
    - {name: monk_parakeets, source: dryad, window_ms: 11.61, step: 0.0625, slowdown: 3, resample_hz: 44100, expected_files: 233}
    - {name: lions, source: dryad, window_ms: 128, step: 0.125, slowdown: 0.5, resample_hz: 16000, expected_files: 164}
    - {name: orangutans, source: dryad, window_ms: 46.44, step: 0.125, slowdown: 1, resample_hz: 44100, expected_files: 1548}
    # The hummingbirds include hermits, so neither's crepe-heterosp may learn from the other.
    - {name: long-billed_hermits, source: dryad, window_ms: 11.61, step: 0.0625, slowdown: 5, resample_hz: 44100, expected_files: 160, exclude: [hummingbirds]}
    - {name: dolphins, source: dryad, window_ms: 8, step: 0.125, slowdown: 20, resample_hz: 192000, expected_files: 1113}
    - {name: La_Palma_chaffinches, source: dryad, window_ms: 23.22, step: 0.0625, slowdown: 5, resample_hz: 44100, expected_files: 347}
  trackers: [biopitch, praat, pyin, basic-pitch, pesto-music, pesto-bio, crepe-music, crepe-heterosp, crepe-consp]
  threshold: pooled
  paper_voicing: true
  published_scores: true
  # As in the paper, folds ignore groups. grouped_folds: true keeps each recording on one side.
  crepe: {capacity: full, folds: 5, grouped_folds: false}
  # 54,800 steps trained PESTO's own mir-1k; 50 epochs of the rodents would be millions.
  pesto: {checkpoint: mir-1k, max_steps: 54800}

fm:
  datasets:
    - {name: PhyllASA, optional: true}
    - {name: PassaASA, optional: true}
    # The paper's own recordings. Its query gives another sample today:
    #   xeno_canto: {query: 'gen:Phylloscopus q:">C"'}
    - {name: PhyllXC, xeno_canto: {numbers_from: PhyllXC-published}, expected_files: 1390}
    # The published features, found as in published.yaml.
    - {name: PhyllASA-published, table: {figshare: "*PhyllASA*", n_recordings: 45}}
    - {name: PassaASA-published, table: {figshare: "*PassaASA*", n_recordings: 762}}
    - {name: PhyllXC-published, table: {figshare: "*PhyllXC*", n_recordings: 1390}}
  methods: [ss, rm, mp, dd]
  robustness: [PhyllASA]
  ranking_engine: weka
  classifier: {group_by_recordist: false, min_recordings: 1}
