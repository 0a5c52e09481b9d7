PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check $(PIP_OPTIONS)
# Tests start Remit many times, which is slow without bytecode.
PYTEST := env -u PYTHONDONTWRITEBYTECODE $(BIN)/pytest
AGENTS := .venv/agents
LIBRARIES ?= .venv/libraries
AXE := .venv/axe
NEWER_BROKER ?= .venv/nats
FAULTS := $(addprefix tests/faults/,kills.py deployed.py power_cut.py full_disk.py)
BROWSER_SHELL := chromium-headless-shell
DEBIAN := sh deploy/debian-package.sh
# Debian installs nats-server here, which is not on an ordinary user's PATH.
export PATH := $(PATH):/usr/sbin

.PHONY: install demo up test test-quick test-faults test-agents fixtures snapshots check format bench fuzz schemas pins programs test-programs

install: .venv/installed

demo: install
	@$(BIN)/remit demo

up: install programs
	$(BIN)/remit up

# Four workers even on two cores, since many tests spend their time waiting for the broker.
test: .venv/installed-dev programs test-programs
	$(PYTEST) --numprocesses=4 --dist=loadgroup $(ARGS)

test-quick: .venv/installed-dev
	$(PYTEST) --numprocesses=auto --maxprocesses=4 --dist=worksteal --quick $(ARGS)

# Once on the installed nats-server, and once on a newer one, which also gets the ordinary tests of the service.
test-faults: .venv/installed-dev programs $(NEWER_BROKER)/nats-server
	@for program in openssl strace; do command -v $$program >/dev/null || $(DEBIAN) $$program || exit; done
	sh tests/faults/own-mounts.sh $(PYTEST) --numprocesses=2 $(FAULTS) $(ARGS)
	PATH="$(abspath $(NEWER_BROKER)):$$PATH" sh tests/faults/own-mounts.sh \
		$(PYTEST) --numprocesses=2 --dist=loadgroup $(FAULTS) tests/bus/test_*.py tests/e2e/test_*.py $(ARGS)

# RECORD=1 also rewrites tests/hook/recorded.
test-agents: .venv/installed-dev $(AGENTS)/installed
	AGENT_PROGRAMS="$(abspath $(AGENTS))/node_modules/.bin" sh tests/agents/isolated.sh \
		$(PYTEST) tests/agents/real_runs.py tests/agents/real_rules.py $(ARGS)

# Rewrites the fixtures that real libraries emit, and tests against those libraries.
fixtures: .venv/installed-dev $(LIBRARIES)/installed
	LIBRARIES="$(abspath $(LIBRARIES))" sh tests/agents/isolated.sh sh tests/libraries/run.sh

snapshots: .venv/installed-dev programs
	$(PYTEST) --quiet --update-snapshots tests/snapshots

check: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

format: .venv/installed-dev
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

bench: .venv/installed-dev programs
	$(BIN)/python -m tests.bench $(ARGS)

fuzz: .venv/installed-dev
	$(BIN)/python -m tests.fuzz $(ARGS)

schemas: install
	$(BIN)/python -m remit_schemas.json_schemas schemas/json

pins:
	PYTHON=$(PYTHON) sh deploy/pin-requirements.sh

programs:
	@command -v nats-server >/dev/null || $(DEBIAN) nats-server
	@command -v git >/dev/null || $(DEBIAN) git

test-programs: $(AXE)/installed
	@command -v chromium >/dev/null || command -v $(BROWSER_SHELL) >/dev/null || $(DEBIAN) $(BROWSER_SHELL)
	@for program in curl jq openssl; do command -v $$program >/dev/null || $(DEBIAN) $$program || exit; done

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Remit needs Python 3.11 or later")'
	@$(PYTHON) -c 'import ensurepip' 2>/dev/null || $(DEBIAN) python3-venv
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml deploy/requirements.txt | $(BIN)/pip
	$(PIP) --requirement deploy/requirements.txt --editable .
	@touch $@

.venv/installed-dev: .venv/installed deploy/requirements-dev.txt
	$(PIP) --requirement deploy/requirements-dev.txt
	@touch $@

$(LIBRARIES)/installed: tests/libraries/requirements.txt tests/libraries/package.json | $(BIN)/pip
	$(PYTHON) -m venv $(LIBRARIES)
	$(LIBRARIES)/bin/python -m pip install --quiet --disable-pip-version-check --requirement $<
	mkdir -p $(LIBRARIES)/node && cp tests/libraries/package.json $(LIBRARIES)/node
	npm install --prefix $(LIBRARIES)/node --no-audit --no-fund --loglevel=error
	@touch $@

$(NEWER_BROKER)/nats-server: | $(BIN)/pip
	sh deploy/newer-broker.sh $(NEWER_BROKER)

$(AGENTS)/installed: tests/agents/package.json | $(BIN)/pip
	mkdir -p $(AGENTS) && cp $< $(AGENTS)
	npm install --prefix $(AGENTS) --no-audit --no-fund --loglevel=error
	@touch $@

$(AXE)/installed: tests/web/package.json | $(BIN)/pip
	@command -v npm >/dev/null || $(DEBIAN) npm
	mkdir -p $(AXE) && cp $< $(AXE)
	npm install --prefix $(AXE) --ignore-scripts --no-audit --no-fund --loglevel=error
	@touch $@
