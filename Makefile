PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo install test soak bench lint

demo: .venv/product
	$(BIN)/finance demo

install: .venv/product

test: .venv/development
	$(BIN)/pytest --numprocesses 3 --dist loadfile -m "not slow"

# make soak HISTORIES=1 SEED=17 replays one history.
HISTORIES ?= 200
SEED ?= 1
soak: .venv/development
	SOAK_HISTORIES=$(HISTORIES) SOAK_SEED=$(SEED) $(BIN)/pytest --verbose --numprocesses 3 --dist worksteal \
		-m "not slow" finance_assets_tests/end_to_end/test_crashes.py finance_assets_tests/simulation
	$(BIN)/pytest --numprocesses 3 --dist loadfile -m slow

SUITE ?= close
PAYMENTS ?= 1200000
SHAPE ?= usual
REPEATS ?= 3
bench: .venv/development
	$(BIN)/python -m benchmarks $(SUITE) --payments $(PAYMENTS) --shape $(SHAPE) --repeats $(REPEATS)

lint: .venv/development
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/product: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	$(BIN)/python -m compileall -q finance_assets
	touch $@

.venv/development: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	$(BIN)/python -m compileall -q finance_assets
	touch $@ .venv/product
