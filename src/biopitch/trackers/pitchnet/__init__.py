"""The network behind the ``biopitch`` tracker, and the synthetic calls that train it.

Nothing here knows a sample rate. Time counts in hops and frequency in cycles per
hop, so one network serves elephants and bats: only the hop, a power of two in
samples, changes.
"""
