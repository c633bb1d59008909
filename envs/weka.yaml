# Ranking by Weka.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - openjdk=17
  - pip
  - pip:
      - numpy==2.4.6
      - pandas==3.1.2
      - pyarrow==27.0.0
      - pydantic==2.14.4
      - python-weka-wrapper3==0.3.3
      - scipy==1.17.1
      - setuptools==84.2.1
