PYTHON ?= python3
BIN := .venv/bin
STORE := results/brun2007.zarr

.PHONY: study test lint benchmarks

study: .venv/.installed
	$(BIN)/cvicube run brun2007 -o $(STORE)
	$(BIN)/cvicube tables $(STORE)
	$(BIN)/cvicube compare $(STORE)
	$(BIN)/cvicube report $(STORE) -o results/brun2007.html --overwrite

test: .venv/.dev
	$(BIN)/pytest -n 2 --dist loadgroup --nbmake tests notebooks

lint: .venv/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# RSCRIPT names an R with the peer packages; see docs/benchmarks.md.
benchmarks: .venv/.benchmarks
	$(BIN)/python benchmarks/speed.py $(if $(RSCRIPT),--rscript $(RSCRIPT))

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.dev .venv/.benchmarks: .venv/.%: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable ".[$*]"
	touch $@
