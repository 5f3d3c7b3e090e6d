PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python

.PHONY: example test test-slow test-install test-slurm lint lock

example: .venv/has-tunesmith
	$(BIN)/snakemake --cores all

test: .venv/has-device .venv/has-dev
	$(BIN)/pytest -n 2 --dist loadfile

test-slow: .venv/has-device .venv/has-dev
	$(BIN)/pytest -n 2 --dist loadfile -m slow

test-install: .venv/has-dev
	$(BIN)/pytest -m install tests/install

# Needs root or sudo, and the Debian packages that .ci/run lists.
test-slurm: .venv/has-dev .venv/has-intel
	tests/cluster/with_slurm $(BIN)/pytest -p no:cacheprovider -m slurm tests/cluster

lint: .venv/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

lock: $(BIN)/uv
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		--extra intel --extra slurm --group dev --group benchmarks pyproject.toml -o requirements.lock

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv

.venv/has-tunesmith: pyproject.toml hatch_build.py requirements.lock | $(BIN)/uv
	$(INSTALL) -c requirements.lock -e '.[slurm]'
	$(BIN)/python -m compileall -q scripts
	touch $@

.venv/has-dev: .venv/has-tunesmith
	$(INSTALL) -c requirements.lock --group dev --group benchmarks
	touch $@

.venv/has-intel: .venv/has-tunesmith
	$(INSTALL) -c requirements.lock -e '.[intel]'
	touch $@

# The embedded device cannot compile on every processor. For the tests, Intel's runtime then stands
# in: it builds three times as fast as the PoCL that a user's first run would fetch. Naming
# the system's drivers keeps that one from being fetched here.
.venv/has-device: .venv/has-tunesmith
	OCL_ICD_VENDORS=/etc/OpenCL/vendors $(BIN)/tunesmith devices || { $(MAKE) .venv/has-intel && $(BIN)/tunesmith devices; }
	touch $@
