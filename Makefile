PYTHON ?= $(shell command -v python3.11 || command -v python3)
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --constraint constraints.txt --editable
PORT ?= 8000

.PHONY: install demo test lint

install: .venv/installed

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) '.[local,dev]'
	touch $@ .venv/installed-to-run

.venv/installed-to-run: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing takes about five minutes, the first time only. Most of that is PyTorch, which is 6 GB on Linux."
	@echo "The README says how to use its much smaller CPU build."
	$(PIP) '.[local]'
	touch $@

demo: .venv/installed-to-run
	$(BIN)/truemark up --demo --port $(PORT)

# Each core has a test process of its own, so each process gets one thread.
test: install
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 MKL_NUM_THREADS=1 \
		$(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 $(ARGS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/python -m mypy
	$(BIN)/lint-imports
	DJANGO_SETTINGS_MODULE=tests.settings $(BIN)/python manage.py makemigrations --check --dry-run
