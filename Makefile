PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALLED := $(VENV)/.installed
DETECTRON2 ?= .venv-detectron2
PREFIX ?= $(HOME)/.local

# Not every shell expands the ~ of PREFIX=~/opt, and the installed command must work from any folder.
ROOT := $(if $(filter /% ~%,$(firstword $(PREFIX))),,$(CURDIR)/)$(PREFIX:~%=$(HOME)%)
STAGED := $(DESTDIR)$(ROOT)
PAGES := $(STAGED)/share/man/man1
FOR_BASH := $(STAGED)/share/bash-completion/completions
FOR_ZSH := $(STAGED)/share/zsh/site-functions
FOR_FISH := $(STAGED)/share/fish/vendor_completions.d
CHECK_PYTHON = $(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("mnmt needs Python 3.11 or later: make PYTHON=python3.11")'

.PHONY: demo install install-command install-manual uninstall manual test test-slow test-detectron2 lint

demo: $(INSTALLED)
	$(BIN)/mnmt demo

install: install-command install-manual

# The command gets an environment of its own, so it outlives the clone. pip's script would have DESTDIR in its first line.
install-command:
	@$(CHECK_PYTHON)
	$(PYTHON) -m venv "$(STAGED)/lib/mnmt"
	"$(STAGED)/lib/mnmt/bin/python" -m pip install .
	mkdir -p "$(STAGED)/bin"
	rm -f "$(STAGED)/bin/mnmt"
	printf '#!/bin/sh\nexec "%s" -P -m mnmt_cli "$$@"\n' "$(ROOT)/lib/mnmt/bin/python" > "$(STAGED)/bin/mnmt"
	chmod 755 "$(STAGED)/bin/mnmt"
	@command -v mnmt >/dev/null || echo "Add $(ROOT)/bin to PATH."

install-manual:
	mkdir -p "$(PAGES)" "$(FOR_BASH)" "$(FOR_ZSH)" "$(FOR_FISH)"
	install -m 644 man/*.1 "$(PAGES)"
	install -m 644 completions/mnmt.bash "$(FOR_BASH)/mnmt"
	install -m 644 completions/_mnmt "$(FOR_ZSH)"
	install -m 644 completions/mnmt.fish "$(FOR_FISH)"
	@echo "For zsh, put this before compinit in ~/.zshrc: fpath+=('$(ROOT)/share/zsh/site-functions')"

uninstall:
	rm -rf "$(STAGED)/lib/mnmt"
	rm -f "$(STAGED)/bin/mnmt" "$(FOR_BASH)/mnmt" "$(FOR_ZSH)/_mnmt" "$(FOR_FISH)/mnmt.fish"
	for page in $(notdir $(wildcard man/*.1)); do rm -f "$(PAGES)/$$page"; done

manual: $(INSTALLED)
	$(BIN)/python -m mnmt_cli.manual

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
	@$(CHECK_PYTHON)
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --editable '.[dev]'
	touch $@
