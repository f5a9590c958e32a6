PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin

.PHONY: demo test test-quick test-tools test-neural lint bench

demo: .venv/.core
	$(BIN)/lahjat demo

test: .venv/.dev
	$(BIN)/pytest --ignore tests/neural -m 'not browser and not kcat and not promtool'

# The tests that need no server.
test-quick: .venv/.dev
	$(BIN)/pytest --ignore tests/neural -m 'not servers and not browser and not kcat and not promtool'

# These need chromium, kcat and promtool on PATH. Playwright keeps an event loop running, so it runs apart.
test-tools: .venv/.dev
	$(BIN)/pytest --ignore tests/neural -m 'kcat or promtool'
	$(BIN)/pytest --ignore tests/neural -m browser

# This downloads PyTorch, which is gigabytes.
test-neural: .venv/.dev+neural+bert .venv/.gensim
	$(BIN)/pytest tests/neural

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: .venv/.bench
	$(BIN)/python -m bench.speed $(or $(DATA),$(error Name the folder of corpora: make bench DATA=...)) --write

# fastText is compiled with Python's own flags, and at -O2 the peers would run at half their speed.
.venv/.bench: export CXXFLAGS := -O3 -DNDEBUG
.venv/.bench: export PIP_NO_CACHE_DIR := 1

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.core: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --editable .
	touch $@

.venv/.gensim: deploy/install-gensim.sh | $(BIN)/python
	$< $(BIN)/python
	touch $@

# .venv/.A+B stands for "installed with the extras A and B".
comma := ,
.venv/.%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[$(subst +,$(comma),$*)]'
	touch $@
