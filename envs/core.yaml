# Every rule that needs neither PyTorch nor Java. Versions are those of requirements.txt.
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
      - jinja2==3.1.6
      - matplotlib==3.11.2
      - mir-eval==0.8.2
      - numpy==2.4.6
      - onnxruntime==1.32.0
      - pandas==3.1.2
      - pillow==13.0.0
      - praat-parselmouth==0.4.7
      - pyarrow==27.0.0
      - pydantic==2.14.4
      - pyyaml==6.0.5
      - requests==2.34.2
      - scikit-learn==1.9.1
      - scipy==1.17.1
      - soundfile==0.14.0
      - soxr==1.2.0
      - statsmodels==0.15.0
      - urllib3==2.8.1
