VERSION := $(shell cat .python-version)
PYTHON ?= $(VERSION)
VENV := .venv
export PATH := $(CURDIR)/$(VENV)/bin:$(PATH)

.PHONY: repro test drills up lint install environment lock

repro: install
	$(VENV)/bin/dvc repro

test: install
	$(VENV)/bin/pytest

drills: install
	$(VENV)/bin/pytest -m drill

up: install
	@exec $(VENV)/bin/fewtab up

lint: install
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy
	$(VENV)/bin/lint-imports

# An environment holds its own path, so that of a moved checkout is built again.
INSTALLED := $(VENV)/installed-$(firstword $(shell pwd -P | cksum))
MOVED := $(filter-out $(INSTALLED),$(wildcard $(VENV)/installed-*))
CURRENT := $(filter $(VERSION).%,$(shell $(VENV)/bin/python --version 2>/dev/null))
REBUILD := $(if $(CURRENT),$(if $(MOVED),environment),environment)
UV := $(or $(filter-out %/$(VENV)/bin/uv,$(shell command -v uv)),.uv/bin/uv)
# uv does not read pip's settings, and many users reach the package index only through the mirror named there.
INDEX = $(or $(UV_DEFAULT_INDEX),$(PIP_INDEX_URL),$(shell cd / && python3 -m pip config get global.index-url 2>/dev/null))
WITH_INDEX = $(if $(INDEX),UV_DEFAULT_INDEX="$(INDEX)")

install: $(INSTALLED)

# The lock goes in as constraints, so that CUDA's libraries come only with a build of torch that asks for them.
$(INSTALLED): pyproject.toml requirements.lock .python-version $(REBUILD) | $(UV)
	@echo "Installing fewtab into $(VENV)"
	@$(WITH_INDEX) $(UV) pip install --quiet --compile-bytecode --python $(VENV) --constraint requirements.lock \
		--editable ".[dev]" pip
	@touch $@

environment: | $(UV)
	@$(UV) venv --quiet --clear --no-project --python "$(PYTHON)" $(VENV) 2>/dev/null \
		&& $(VENV)/bin/python --version | grep -qF " $(VERSION)." \
		|| { echo "Python $(VERSION) was neither found nor downloaded: install it, or name it with make PYTHON=PATH" >&2; exit 1; }

# Outside the checkout, a version manager's python3 does not insist on the version in .python-version.
.uv/bin/uv:
	@cd / && python3 -m venv "$(CURDIR)/.uv" >/dev/null && "$(CURDIR)/.uv/bin/pip" install --quiet uv \
		|| { echo "uv could not be installed with python3: install it from https://docs.astral.sh/uv/" >&2; exit 1; }

# Keeps the locked versions that still fit. To move one: make lock UPGRADE="--upgrade-package mlflow"
lock: | $(UV)
	@$(WITH_INDEX) $(UV) pip compile pyproject.toml --all-extras --universal --python-version $(VERSION) --no-annotate \
		--quiet --custom-compile-command "make lock" --output-file requirements.lock $(UPGRADE)
