#!/usr/bin/env bash
# Only basic-pitch's ONNX model is used, so its TensorFlow dependencies stay out.
set -euo pipefail
"$CONDA_PREFIX/bin/python" -m pip install --no-deps basic-pitch==0.4.0
