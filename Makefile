PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALLED := $(VENV)/.installed
DETECTRON2 ?= .venv-detectron2

.PHONY: demo test test-slow test-detectron2 lint

demo: $(INSTALLED)
	$(BIN)/mnmt demo

test: $(INSTALLED)
	$(BIN)/pytest

test-slow: $(INSTALLED)
	$(BIN)/pytest -m slow

# detectron2 is not on PyPI. conda-forge's build brings torch 2.10, the oldest that mnmt supports.
test-detectron2: $(DETECTRON2)/.installed
	$(DETECTRON2)/bin/pytest tests/test_detectron2.py tests/test_fast_paths.py

$(DETECTRON2)/.installed: pyproject.toml
	test -d $(DETECTRON2) || micromamba create --yes --quiet --prefix $(abspath $(DETECTRON2)) -c conda-forge 'detectron2=0.6=cpu_py312*' pip
	$(DETECTRON2)/bin/pip install --quiet --editable '.[dev]'
	$(DETECTRON2)/bin/python -c 'import detectron2.modeling'
	touch $@

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(INSTALLED): pyproject.toml
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("mnmt needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --editable '.[dev]'
	touch $@
