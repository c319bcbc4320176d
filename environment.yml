# From the checkout:  conda env create -f environment.yml  (or mamba, or micromamba)
name: cvicube
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11
  - annotated-types>=0.6
  - cloudpickle>=3.0
  - cryptography>=43
  - dask-core>=2025.5
  - dask-jobqueue>=0.9
  - distributed>=2025.5
  - h5py>=3.11
  - jinja2>=3.1
  - jupyterlab
  - lazy-loader>=0.4
  - llvmlite>=0.44
  - matplotlib-base>=3.10
  - numba>=0.61.2
  - numpy>=2.2
  - openpyxl>=3.1.5
  - pandas>=2.2.3
  - platformdirs>=4.0
  - psutil>=6.0
  - pyarrow>=18
  - pydantic>=2.10
  - pyyaml>=6.0.2
  - rich>=13.9
  - scikit-learn>=1.6
  - scipy>=1.15
  - typer>=0.16
  - xarray>=2025.7
  - xlrd>=2.0.1
  - zarr>=3.1.6
  - pip
  - pip:
      - --editable .
