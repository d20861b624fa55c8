PYTHON ?= python3
BIN := .venv/bin
PIP_INSTALL := $(BIN)/pip install --constraint constraints.txt
TORCH := $(shell grep '^torch==' constraints.txt)

.PHONY: run ui test lint install install-dev peers

run: install  ## Validate, train and publish: `make run`, or `make run SOURCE=my.csv`
	$(BIN)/steamrec run $(if $(SOURCE),"$$SOURCE")

ui: install  ## The Dagster UI and its daemon
	$(BIN)/steamrec ui

test: install-dev
	$(BIN)/pytest -n 2 --dist worksteal $(PYTEST_FLAGS)

lint: install-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

peers: install-dev  ## The libraries that the benchmarks compare with
	$(PIP_INSTALL) -r benchmarks/requirements.txt

install: .venv/installed  ## Only what a run needs

install-dev: .venv/installed-dev  ## Every extra, and the tools for tests and linting

# On Linux, PyTorch's default build brings 2.7 GB of CUDA libraries that steamrec never uses. Take the CPU build
# from pip's index if it has one, or else from PyTorch's own, which uv knows. Failing both, take the default.
.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
ifeq ($(shell uname),Linux)
	@echo "Looking for the CPU build of PyTorch."
	@$(BIN)/pip install --no-deps $(TORCH)+cpu 2>/dev/null \
	  || { $(BIN)/pip install uv && $(BIN)/uv pip install --python $(BIN)/python --no-deps --torch-backend cpu $(TORCH); } \
	  || echo "The CPU build is out of reach, so the default build is installed. It is about 3 GB."
endif
	$(PIP_INSTALL) --editable .
	touch $@

.venv/installed-dev: .venv/installed
	$(PIP_INSTALL) --editable '.[dev]'
	touch $@
