"""The ``biopitch`` tracker. ``tracker.hear_voices`` is the way in.

    survey -> scales, salience (the network) -> notes -> grouping -> framing -> reliability

The network knows no sample rate. Time counts in hops and frequency in cycles per hop, so one network serves elephants
and bats: only the hop changes.
"""
