VENV := .venv
BIN := $(VENV)/bin
# Tests spend some of their time waiting, so one more than the cores keeps them all busy.
WORKERS := $(shell expr $$(nproc) + 1)

.PHONY: score test lint bench

score: $(VENV)/.installed
	@scripts/system-packages.sh run
	$(BIN)/taut score $(ARGS)

test: $(VENV)/.installed-dev
	@scripts/system-packages.sh run test
	$(BIN)/pytest -q -n $(WORKERS) --dist worksteal $(ARGS)

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/.installed-dev
	@scripts/system-packages.sh run test bench
	$(BIN)/python -m bench $(ARGS)

$(BIN)/uv:
	@scripts/make-venv.sh $(VENV)

$(VENV)/.installed: pyproject.toml | $(BIN)/uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode --editable .
	@$(BIN)/python -m compileall -q src
	@touch $@

$(VENV)/.installed-dev: $(VENV)/.installed
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode \
		--editable '.[agentdojo,dask]' --group dev
	@touch $@
