# Each target installs what it needs into .venv. `make lab` and `make test` need only Python.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: lab test test-full lint dev notebooks messages book bench

lab: .venv/has-base
	$(BIN)/course lab $(if $(DIR),"$(DIR)") -- $(OPTIONS)

test: .venv/has-test
	$(BIN)/pytest -q -n auto --maxprocesses 4

test-full: .venv/has-test .venv/has-full book
	$(BIN)/pytest -q -n 2 tests/full

lint: .venv/has-test .venv/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

dev: .venv/has-test .venv/has-dev

notebooks: .venv/has-base
	$(BIN)/python scripts/refresh_notebooks.py notebooks/$(ONLY)*.ipynb

messages: .venv/has-test
	mkdir -p _build
	$(BIN)/pybabel --quiet extract -F babel.cfg -o _build/messages.pot course_lib course_tools

book: .venv/has-book
	$(BIN)/python -m scripts.book

bench: .venv/has-full .venv/has-bench book
	$(BIN)/python -m benchmarks $(ONLY)

# A marker file is written last, so an interrupted install is tried again.
.venv/has-base: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit( \
		"The course needs Python 3.11 or later. Name one: make lab PYTHON=python3.12")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	@echo "Installing the course into .venv. This takes a minute or two, once."
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/has-%: .venv/has-base
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@

.NOTPARALLEL:
