PYTHON ?= python3
BIN := .venv/bin

.PHONY: tournament serve test lint bench known-values notebooks run-notebooks

tournament: .venv/.core
	$(BIN)/python -m sim tournament

serve: .venv/.web
	$(BIN)/python -m sim serve $(ARGS)

test: .venv/.test
	$(BIN)/python -m pytest -q -n auto --maxprocesses 4 --dist worksteal

lint: .venv/.test .venv/.lint node_modules/.package-lock.json
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	npm run --silent lint

bench: .venv/.rl .venv/.web
	$(BIN)/python -m benchmarks $(ARGS)

known-values: .venv/.core
	$(BIN)/python -m benchmarks.known_values

notebooks: .venv/.notebooks
	$(BIN)/jupyter lab notebooks

# Rewrites the notebooks' outputs, or with OUT=folder leaves them and writes copies there.
run-notebooks: .venv/.test
	$(BIN)/python notebooks/run.py $(OUT)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.core: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e .
	@touch $@

node_modules/.package-lock.json: package-lock.json
	npm ci --silent

# One stamp for each extra.
.venv/.%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e ".[$*]"
	@touch $@
