# Every target installs what it needs into .venv, at the versions in constraints.txt.

PYTHON ?= python3
BIN := .venv/bin
EXTRAS := local,embeddings,aws,gcp,mcp,otel
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python --constraints constraints.txt

# uv installs no bytecode, so without this every new process would compile its imports again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: help demo test lint bench stress deploy surface release constraints

help:
	@sed -n 's/^\([a-z]*\):.*## /make \1|/p' Makefile | awk -F'|' '{printf "%-18s%s\n", $$1, $$2}'

demo: .venv/.local ## Watch the loop learn from a simulated audience. FILE=hooks.txt seeds your own.
	$(BIN)/semantic-loop demo $(if $(FILE),"$(FILE)") $(ARGS)

test: .venv/.dev ## Run the tests. ARGS goes to pytest.
	$(BIN)/pytest --numprocesses auto --dist loadfile $(ARGS)

lint: .venv/.dev ## Check style, types and the direction of imports.
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.bench ## Run the benchmarks. DATA=dir holds the data sets; ONLY=name picks some.
	$(BIN)/python -m tests.benchmarks $(if $(DATA),--data "$(DATA)") $(ONLY)

stress: .venv/.dev ## Run the fault tests at full length.
	STRESS=1 $(BIN)/pytest tests/faults $(ARGS)

deploy: .venv/.deploy ## Deploy the functions. CLOUD=aws or gcp; ARGS=--dry-run prints the plan.
	$(BIN)/semantic-loop deploy $(or $(CLOUD),$(error Name a cloud: CLOUD=aws or CLOUD=gcp)) $(ARGS)

surface: .venv/.dev ## Record additions to the public names, flags and routes.
	$(BIN)/python -m tests.support.surface

release: .venv/.dev ## Record this version's migrations and data, which every later one must open.
	$(BIN)/python -m tests.support.release

constraints: $(BIN)/uv ## Bring constraints.txt in line with the requirements. ARGS=--upgrade moves pins.
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --all-extras --no-annotate \
		--custom-compile-command "make constraints" --output-file constraints.txt $(ARGS) \
		pyproject.toml requirements/*.txt

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Use Python 3.11 or later: make PYTHON=python3.13")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt uv

.venv/.local: pyproject.toml constraints.txt | $(BIN)/uv
	$(INSTALL) --editable ".[local]"
	@touch $@

.venv/.deploy: .venv/.local
	$(INSTALL) --editable ".[aws,gcp,embeddings]"
	@touch $@

.venv/.dev: .venv/.local requirements/dev.txt
	$(INSTALL) --editable ".[$(EXTRAS)]" --requirements requirements/dev.txt
	@touch $@

.venv/.bench: .venv/.dev requirements/bench.txt
	$(INSTALL) --requirements requirements/bench.txt
	@touch $@
