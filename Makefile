PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
PYTEST := PYTHONHASHSEED=$${CLOSEOUT_SEED:-1} $(BIN)/python -m pytest \
	--numprocesses logical --maxprocesses 4 --dist worksteal

# Tests start the command many times, and it starts faster from cached bytecode.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: install demo test test-seeds test-clickhouse lint docs bench fuzz soak

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

demo: $(INSTALLED)
	$(BIN)/closeout demo --dir demo-data

test: $(INSTALLED)
	$(PYTEST)

# The tests that draw examples, with a new seed each time. They print it, to be repeated.
test-seeds: $(INSTALLED)
	CLOSEOUT_SEED=$${CLOSEOUT_SEED:-$$(od -An -N3 -tu4 /dev/urandom | tr -d ' ')} \
		$(PYTEST) $$(grep -rl --include='test_*.py' tests.support.seed tests)

# The ClickHouse tests again, on the long-term releases that Closeout supports.
CHDB_25.8 := chdb==4.0.2
CHDB_26.3 := chdb==4.1.7 chdb-core==26.3.0
CLICKHOUSE_TESTS ?= tests/sites tests/spend/test_work.py tests/spend/test_savings.py \
	tests/sql/test_models.py::test_model_in_clickhouse

test-clickhouse: test-clickhouse-25.8 test-clickhouse-26.3

test-clickhouse-%: $(INSTALLED)
	$(BIN)/python -m pip install --quiet --upgrade --no-deps --target .venv/clickhouse-$* $(CHDB_$*)
	PYTHONPATH=$(CURDIR)/.venv/clickhouse-$* $(BIN)/python -m pytest $(CLICKHOUSE_TESTS)

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(INSTALLED)
	$(BIN)/python -m docs.generate

.venv/.bench-installed: $(INSTALLED) tests/benchmarks/dbt/requirements.txt
	$(PYTHON) -m venv .venv/dbt
	.venv/dbt/bin/python -m pip install --quiet --requirement tests/benchmarks/dbt/requirements.txt
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[bench]'
	npm install --silent --prefix .venv/ccusage ccusage@20.0.24
	touch $@

# A million mutated lines through the adapters. FUZZ takes options, such as FUZZ='--seed 1'.
fuzz: $(INSTALLED)
	$(BIN)/python -m tests.producers.fuzz $(FUZZ)

# 200 kills on a disk that fills up. Linux only. SOAK takes options, such as SOAK='--seed 2'.
soak: $(INSTALLED)
	unshare --user --map-root-user --mount $(BIN)/python -m tests.resilience.soak $(SOAK)

# BENCH takes the benchmark's options, such as BENCH='--only reading' or BENCH=--smoke.
bench: .venv/.bench-installed
	$(BIN)/python -m tests.benchmarks.bench $(BENCH)
