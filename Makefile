PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test test-floors test-newest check docs bench bundle system

run: .venv/installed | system
	$(BIN)/tensorstudio

test: .venv/installed-dev | system
	$(BIN)/pytest -n 2

test-floors test-newest: | system
	PYTHON=$(PYTHON) bash packaging/test-with.sh $(@:test-%=%)

check: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/installed
	$(BIN)/python docs/make_reference.py

bench: .venv/installed-bench | system
	$(BIN)/python -m benchmarks $(DATA)

bundle: .venv/installed-bundle | system
	$(BIN)/pyinstaller --noconfirm packaging/tensorstudio.spec

system:
	@PYTHON=$(PYTHON) sh packaging/system-libraries.sh

$(BIN)/pip: | system
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --editable .
	touch $@

.venv/installed-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --editable ".[$*]"
	touch $@
