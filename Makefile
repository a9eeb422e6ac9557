# Each target installs what it needs into .venv. Pass options with ARGS="...".
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt
# Installing compiles the kernels, so a change to them installs again.
INSTALLED_FROM := pyproject.toml constraints.txt $(shell find service/dragoman/engine/native -name "*.[ch]")

export ORT_DISABLE_TELEMETRY := 1
# The tests start many processes, and each would compile every library again.
unexport PYTHONDONTWRITEBYTECODE

test test-gpu loadtest benchmark: export DRAGOMAN_FIREFOX_REGISTRY ?= off

.PHONY: serve test test-gpu test-compose lint loadtest benchmark gpu-kit gpu-report

serve: $(VENV)/.installed
	DRAGOMAN_PAIRS=$${DRAGOMAN_PAIRS:-all} $(BIN)/dragoman serve $(ARGS)

test: $(VENV)/.installed-dev
	$(BIN)/pytest --numprocesses 2 --dist loadfile $(ARGS)

test-gpu: $(VENV)/.installed-dev
	if command -v nvidia-smi >/dev/null; then $(INSTALL) --editable ".[cuda]"; fi
	$(BIN)/pytest -m gpu -rs $(ARGS)

test-compose: $(VENV)/.installed-dev
	$(BIN)/python -m tests.compose $(ARGS)

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

loadtest: $(VENV)/.installed-loadtest
	$(BIN)/python loadtest/scenarios.py $(or $(SCENARIO),mixed) $(ARGS)

benchmark: $(VENV)/.installed-benchmark
	$(BIN)/python -m benchmarks.speed $(ARGS)

gpu-kit: $(VENV)/.installed
	$(BIN)/python -m benchmarks.gpu.kit $(ARGS)

# For a machine with no network, so it installs nothing.
gpu-report:
	$(PYTHON) -m benchmarks.gpu $(ARGS)

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: $(INSTALLED_FROM) | $(BIN)/python
	@echo "Installing Dragoman into $(VENV)"
	$(INSTALL) --editable .
	touch $@

$(VENV)/.installed-%: $(INSTALLED_FROM) | $(BIN)/python
	@echo "Installing Dragoman and its $* extra into $(VENV)"
	$(INSTALL) --no-compile --editable ".[$*]"
	touch $@
