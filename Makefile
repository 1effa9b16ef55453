PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt
# Tests start many processes, and each would compile the whole project again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run demo test test-postgres lint bench

run: .venv/installed
	$(BIN)/hitl serve $(ARGS)

demo: .venv/installed
	$(BIN)/hitl demo $(ARGS)

test: .venv/installed-for-tests
	$(BIN)/pytest --numprocesses 3 --dist loadfile --no-loadscope-reorder $(ARGS)

# Again on a throwaway PostgreSQL, without the tests that bring their own or cannot tell the difference.
test-postgres: .venv/installed-for-tests
	$(BIN)/python -m tests.support.on_postgres --numprocesses 3 --dist loadfile --no-loadscope-reorder \
		--ignore tests/faults --ignore tests/client --ignore tests/browser $(ARGS)

lint: .venv/installed-for-tests
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	DJANGO_SETTINGS_MODULE=tests.settings $(BIN)/python manage.py makemigrations --check --dry-run

bench: .venv/installed-for-tests
	$(BIN)/python -m tests.benchmarks.speed $(ARGS)

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Needs You needs Python 3.11 or newer: try make PYTHON=python3.11")'
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(INSTALL) --editable .
	touch $@

.venv/installed-for-tests: .venv/installed client/pyproject.toml
	$(INSTALL) 'pip>=25.1'  # for dependency groups
	$(INSTALL) --editable client --group test --group lint --group frameworks
	touch $@
