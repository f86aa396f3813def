PYTHON ?= python3
VENV ?= .venv
SUITE ?= word2vec
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt
COMMA := ,
# Without a C++ compiler, the tests that need fasttext skip.
PEERS := $(if $(shell command -v c++),$(COMMA)peers)

.PHONY: demo test quick lint format docs benchmark

demo: $(VENV)/.demo
	$(BIN)/wordvane demo --output demo.wv --force

test: lint
	$(BIN)/pytest

quick: lint
	$(BIN)/pytest --quiet -m "not slow"

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(VENV)/.dev
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

docs: $(VENV)/.dev
	$(BIN)/python tools/settings_page.py

benchmark: $(VENV)/.dev
	$(BIN)/python benchmarks/$(SUITE).py $(ARGS)

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "wordvane needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.demo: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[demo]'
	@touch $@

$(VENV)/.dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[demo,tables,neural,explore,cluster,gpu,japanese,thai,dev$(PEERS)]'
	@touch $@
