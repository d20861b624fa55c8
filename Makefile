PYTHON ?= python3
BIN := .venv/bin

.PHONY: run ui test lint install peers

run: install  ## Validate, train and publish: `make run`, or `make run SOURCE=my.csv`
	$(BIN)/steamrec run $(if $(SOURCE),"$$SOURCE")

ui: install  ## The Dagster UI and its daemon
	$(BIN)/steamrec ui

test: install
	$(BIN)/pytest -n 2 --dist worksteal $(PYTEST_FLAGS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

peers: install  ## The libraries that the benchmarks compare with
	$(BIN)/pip install --quiet -c constraints.txt -r benchmarks/requirements.txt

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -c constraints.txt -e '.[dev]'
	touch $@
