PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint

demo: .venv/.core
	$(BIN)/lahjat demo

test: .venv/.dev
	$(BIN)/pytest

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.core: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --editable .
	touch $@

# .venv/.NAME stands for "installed with the extra NAME".
.venv/.%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	touch $@
