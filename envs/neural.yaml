# Training, and the trackers of the paper extra. neural.post-deploy.sh adds basic-pitch.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
      - astral==3.2
      - av==18.1.1
      - charset-normalizer==3.5.3
      - filelock==4.7.0
      - guano==1.0.16
      - librosa==0.11.0
      - numba==0.68.1
      - numpy==2.4.6
      - onnx==1.24.0
      - onnxruntime==1.32.0
      - pandas==3.1.2
      - pesto-pitch==2.0.1
      - platformdirs==4.16.0
      - praat-parselmouth==0.4.7
      - pyarrow==27.0.0
      - pydantic==2.14.4
      - scipy==1.17.1
      - soundfile==0.14.0
      - soxr==1.2.0
      - swift-f0==0.3.0
      - torch==2.14.1
      - torchaudio==2.11.1
      - torchcrepe==0.0.24
