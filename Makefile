PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready
PYTEST := $(BIN)/python -m pytest -n auto --maxprocesses 4 --dist worksteal
COMPILE := uv pip compile --quiet --universal --python-version 3.11 --generate-hashes --no-header --no-annotate
# Tests start the program hundreds of times, and each start would compile it again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: install demo test test-slow test-postgres lint check-wheel requirements

install: $(READY)

$(READY): requirements.txt requirements-dev.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --no-deps --require-hashes -r requirements.txt -r requirements-dev.txt
	$(BIN)/python -m pip install --quiet --no-deps --no-build-isolation --editable .
	touch $@

demo: $(READY)
	$(BIN)/heldout demo

test: $(READY)
	$(PYTEST) -m "not slow"

test-slow: $(READY)
	$(PYTEST) -m slow

# Needs PostgreSQL's server programs. The tests start a throwaway server of their own.
test-postgres: $(READY)
	HELDOUT_TEST_POSTGRES=1 $(PYTEST) tests/vault tests/jobs tests/leaks tests/bot/test_delivery.py

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Installs the wheel with only its own requirements, and runs the demo outside the checkout.
check-wheel: $(READY)
	scratch=$$(mktemp -d) && trap 'rm -rf "$$scratch"' EXIT \
		&& $(BIN)/python -m pip wheel --quiet --no-deps --no-build-isolation --wheel-dir "$$scratch" . \
		&& $(PYTHON) -m venv "$$scratch/venv" \
		&& "$$scratch/venv/bin/pip" install --quiet --no-deps --require-hashes -r requirements.txt \
		&& "$$scratch/venv/bin/pip" install --quiet --no-index "$$scratch"/heldout-*.whl \
		&& cd "$$scratch" && venv/bin/heldout demo

# Needs uv. Run it after changing the dependencies in pyproject.toml.
requirements:
	$(COMPILE) pyproject.toml --output-file requirements.txt
	$(COMPILE) --group dev --constraint requirements.txt --output-file requirements-dev.txt
