# Each target sets up what it needs in .venv.
PYTHON ?= python3
BIN := .venv/bin
ONE_THREAD := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1
PYTEST := --numprocesses 2 --dist loadfile

.PHONY: demo test test-oldest lint docs bench atlas

demo: .venv/installed
	$(BIN)/qverdict compare breast-cancer

test: .venv/installed-dev
	$(ONE_THREAD) $(BIN)/pytest $(PYTEST)

# The tests on the lowest versions that pyproject.toml allows; then their files on the newest.
# Old libraries warn of each other, so warnings are no errors there.
test-oldest: .venv/installed-dev .venv-oldest/installed
	$(ONE_THREAD) .venv-oldest/bin/pytest $(PYTEST) -o filterwarnings=ignore $(ONLY)
	rm -rf .venv-oldest/samples
	$(ONE_THREAD) .venv-oldest/bin/python tests/stored/write_samples.py .venv-oldest/samples/models
	QVERDICT_MORE_SAMPLES=.venv-oldest/samples $(BIN)/pytest tests/stored -k samples/models

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/installed-docs
	$(BIN)/zensical build --clean --strict

bench: .venv/installed-bench
	$(BIN)/python -m benchmarks $(ONLY)

atlas: .venv/installed-bench
	$(BIN)/python -m benchmarks.atlas

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	touch $@

.venv-oldest/installed: pyproject.toml | .venv/installed-dev
	rm -rf .venv-oldest
	$(PYTHON) -m venv --without-pip .venv-oldest
	$(BIN)/uv pip install --quiet --python .venv-oldest --resolution lowest-direct --editable '.[test]'
	touch $@
