# Each target sets up .venv first, and hands ARGS to what it runs: make train ARGS=mini-ppo
# CONTRIBUTING.md says what each is for.

PYTHON ?= python3
BIN := .venv/bin
INSTALL := -m pip install --disable-pip-version-check
# The pinned versions have no wheels for some Pythons and systems on which the ranges do.
PINNED_IF_POSSIBLE = $(BIN)/python $(INSTALL) --constraint constraints.txt $(1) || \
    { echo "Trying the ranges of pyproject.toml in place of the pinned versions."; $(BIN)/python $(INSTALL) $(1); }
FRAMEWORKS := .venv/frameworks
SITE_PACKAGES := -c 'import sysconfig; print(sysconfig.get_path("purelib"))'
QUICK := $(addprefix tests/,rules mdp functional formats envs search planner runs evaluation test_game.py)
RESULTS ?= runs/results
VARIANT_RESULTS := $(addprefix results-,josephine streets maria limited mini)
REPORT = $(RESULTS)/$(@:results-%=%)
EVALUATE = mkdir -p $(RESULTS) && $(BIN)/ft-gym evaluate --fresh --report $(REPORT) --journal $(REPORT).jsonl $(ARGS)

.PHONY: train results reference test test-quick test-bounds test-bundlers test-frameworks test-oldest test-newest test-install lint setup
.PHONY: results-test results-test-10k results-test-safe $(VARIANT_RESULTS)

train: setup
	$(BIN)/python train.py $(ARGS)

# Each evaluation has a target of its own. If they are stopped, they go on from their journals.
# Once all have finished the journals are removed, so the next run is fresh.
results: results-test results-test-10k results-test-safe $(VARIANT_RESULTS)
	$(BIN)/python scripts/results.py $(RESULTS)
	rm $(RESULTS)/*.jsonl

results-test: setup
	$(EVALUATE) random greedy lookahead lookahead@2500 dqn taught ppo planner@50 coach planner \
	    planner-strong solver

results-test-10k: setup
	$(EVALUATE) random greedy lookahead dqn taught ppo coach planner --deals test-10k

results-test-safe: setup
	$(EVALUATE) random greedy lookahead --auto-home safe

$(VARIANT_RESULTS): results-%: setup
	$(EVALUATE) greedy lookahead planner --variant $* --deals 1-400

reference: .venv/.dev-installed
	$(BIN)/python scripts/reference.py build/reference

test: lint
	$(BIN)/python -m pytest --numprocesses 2 --dist loadfile $(ARGS)

test-bundlers: .venv/.dev-installed
	$(BIN)/python -m pytest -m bundlers tests/web $(ARGS)

test-quick: .venv/.dev-installed
	$(BIN)/python -m pytest --numprocesses 2 $(QUICK) $(ARGS)

test-bounds: .venv/.dev-installed
	NUMBA_BOUNDSCHECK=1 $(BIN)/python -m pytest --numprocesses 2 tests/search tests/planner tests/hints tests/solver $(ARGS)

test-frameworks: $(FRAMEWORKS)/.installed
	$(FRAMEWORKS)/bin/python -m pytest -m frameworks --numprocesses 2 tests/examples $(ARGS)

test-oldest test-newest: | $(BIN)/python
	$(BIN)/python scripts/check_install.py $(@:test-%=%) $(ARGS)

test-install: | $(BIN)/python
	$(BIN)/python scripts/check_install.py wheel $(ARGS)
	$(BIN)/python scripts/check_install.py git $(ARGS)

lint: .venv/.dev-installed node_modules/.package-lock.json
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy
	npm run --silent lint

setup: .venv/.installed

node_modules/.package-lock.json: package.json package-lock.json
	npm ci --ignore-scripts --no-audit --no-fund

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "ft-gym needs Python 3.11 or later; name one with PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml constraints.txt | $(BIN)/python
	$(call PINNED_IF_POSSIBLE,--editable .)
	touch $@

.venv/.dev-installed: pyproject.toml constraints.txt | $(BIN)/python
	$(call PINNED_IF_POSSIBLE,--editable '.[dev]')
	touch .venv/.installed $@

# RLlib and Tianshou want older releases of two packages than .venv has. They get an environment
# of their own, which borrows from .venv whatever they agree with, so that torch is installed once.
$(FRAMEWORKS)/.installed: examples/constraints.txt .venv/.dev-installed
	$(BIN)/python -m venv --without-pip $(FRAMEWORKS)
	$(BIN)/python $(SITE_PACKAGES) > "$$($(FRAMEWORKS)/bin/python $(SITE_PACKAGES))/borrowed.pth"
	$(FRAMEWORKS)/bin/python $(INSTALL) --constraint $< --editable '.[frameworks]'
	touch $@
