# From the checkout: conda env create -f environment.yml && conda activate grid-to-adam
name: grid-to-adam
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - numpy>=2.0
  - matplotlib-base>=3.9
  - jupyterlab>=4.2
  - ipywidgets>=8.1
  - anywidget>=0.9
  - ipython>=8.20
  - jinja2>=3.1
  - charset-normalizer>=3.3
  - markupsafe>=2.1.3
  - pillow>=10.1
  - contourpy>=1.2.1
  - cycler>=0.11
  - traitlets>=5.13
  - nbval>=0.11
  - nbformat>=5.10.4
  - nbclient>=0.10
  - babel>=2.14
  - pytest>=8
  - pytest-xdist>=3.5
  - hypothesis>=6.100
  - pip
  - pip:
      - --editable .
