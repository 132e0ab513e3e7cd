PYTHON ?= python3
BIN := .venv/bin

.PHONY: train test test-slow test-cluster test-lowest lint install

# Installing compiles nothing, so Python must keep the bytecode of what it imports. Otherwise every
# process, and Ray starts many, would parse torch and Ray again.
unexport PYTHONDONTWRITEBYTECODE

# make train ARGS="kuhn minutes=2"
ARGS ?= leduc

train: install
	$(BIN)/python experiments/run_sdcfr.py $(ARGS)

test: install
	$(BIN)/python -m pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

test-slow: install
	$(BIN)/python -m pytest --numprocesses 2 -m slow

# docs/clusters.md says what these need.
test-cluster: install
	$(BIN)/python -m pytest tests/cluster

# The lowest versions that setup.cfg allows, of the libraries whose interfaces change most.
test-lowest: install
	$(BIN)/python -m pip install --upgrade --target .venv/lowest typer==0.16.0 openai==1.55.3
	PYTHONPATH=$(CURDIR)/.venv/lowest $(BIN)/python -m pytest tests/sdcfr/test_cli.py tests/arena/test_language_models.py

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy --package experiments
	$(BIN)/lint-imports

install: .venv/installed

.venv/installed: setup.cfg constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "sdcfr needs Python 3.11 or newer: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --no-compile --constraint constraints.txt --editable '.[test]'
	touch $@
