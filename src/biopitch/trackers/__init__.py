"""F0 trackers. ``registry`` names them, ``runner`` runs any of them, and each has an adapter in its own module."""

import os

# onnxruntime reports to Microsoft unless this is set before its import, whether by us, swift-f0 or a user's function.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
