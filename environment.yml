# From the checkout:  conda env create -f environment.yml  (or mamba, or micromamba)
name: cvicube
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11
  - anndata
  - annotated-types
  - cloudpickle
  - cryptography
  - dask-core
  - dask-jobqueue
  - distributed
  - jinja2
  - jupyterlab
  - matplotlib-base
  - numba
  - numpy
  - openpyxl
  - pandas
  - platformdirs
  - psutil
  - pyarrow
  - pydantic
  - pyyaml
  - rich
  - scikit-learn
  - scipy
  - threadpoolctl
  - typer
  - xarray
  - xlrd
  - zarr>=3.1.6
  - pip
  - pip:
      - --editable .
