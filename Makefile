# Each target sets up .venv first. ARGS goes to train.py or pytest: make train ARGS=configs/mini-ppo.toml

PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --disable-pip-version-check --constraint constraints.txt

.PHONY: train test lint setup results

train: setup
	$(BIN)/python train.py $(ARGS)

results: setup
	$(BIN)/ft-gym evaluate random greedy lookahead lookahead@12000 dqn ppo planner@250 planner \
	    planner-strong solver --solver-deals 200 --solver-positions 150000 --report runs/results $(ARGS)
	cp runs/results/thinking-time.svg docs/images/

test: lint
	$(BIN)/python -m pytest --numprocesses 2 --dist loadfile $(ARGS)

lint: .venv/.dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

setup: .venv/.installed

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "ft-gym needs Python 3.11 or later; name one with PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable .
	touch $@

.venv/.dev-installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[dev]'
	touch .venv/.installed $@
