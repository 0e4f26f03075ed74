PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready
NEOVIM := .engines/neovim/bin/nvim
RANDOM_MODULES ?= 200
RANDOM_PAIRS ?= 100
RANDOM_EDITS ?= 400
RANDOM_TOKENS ?= 6

.PHONY: demo test lint docs snapshots engines conformance index bench packaging neovim
.PHONY: conformance-terraform conformance-opentofu conformance-actions

$(READY): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -qe '.[dev]'
	touch $@

demo: $(READY)
	$(BIN)/tfoverride preview examples/vpc

test: $(READY)
	$(BIN)/pytest

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

docs: $(READY)
	$(BIN)/pytest -q tests/test_docs.py --update

snapshots: $(READY)
	$(BIN)/pytest -q tests/test_snapshots.py --update

engines: $(READY)
	$(BIN)/python -m tests.conformance.install .engines --aws

conformance: conformance-terraform conformance-opentofu conformance-actions

conformance-terraform conformance-opentofu: conformance-%: $(READY)
	$(BIN)/python -m tests.conformance --engine $* --cases --terragrunt \
		--random $(RANDOM_MODULES) --pairs $(RANDOM_PAIRS) --tokens $(RANDOM_TOKENS)

# VPC names a checkout of terraform-aws-vpc, whose inputs and version are then edited too.
conformance-actions: $(READY)
	$(BIN)/python -m tests.conformance --actions $(RANDOM_EDITS) $(if $(VPC),--vpc $(VPC))
	REQUIRE_ENGINES=1 $(BIN)/pytest -q --numprocesses=auto tests/fetch

# Needs micromamba: it installs the providers from conda-forge. It runs them under `unshare --net`.
index: $(READY)
	$(BIN)/python -m tests.providers.builder

# BENCH holds the names of rows and the options, as in `make bench BENCH="hook --rounds 5"`.
bench: $(READY)
	$(BIN)/python -m tests.bench $(BENCH)

$(NEOVIM):
	micromamba create --yes --quiet --prefix $(CURDIR)/.engines/neovim --override-channels \
		-c conda-forge nvim=0.12.2

# Needs micromamba: it installs Neovim from conda-forge.
neovim: $(READY) $(NEOVIM)
	$(BIN)/pytest -q tests/editor/neovim.py

# Needs the package index: it installs into fresh environments.
packaging: $(READY)
	$(BIN)/pytest -q tests/packaging/installs.py
