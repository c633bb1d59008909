"""The ``biopitch`` tracker. ``tracker.track_voices`` is the way in.

    stretches -> features -> salience (the network) -> notes -> voices -> frames -> reliability

The network knows no sample rate. Time counts in hops and frequency in cycles per hop, so one network serves elephants
and bats: only the hop changes.
"""
