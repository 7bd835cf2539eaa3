# Make only names goals. Python decides which stages are out of date (anubad/pipeline.py).
.DEFAULT_GOAL := help
PYTHON ?= python3
VENV := .venv
ANUBAD := $(VENV)/bin/anubad

# LANG is also the locale: it is a language pair only when given on the command line,
# and then the programs that we start need a real locale in its place.
ifeq ($(origin LANG),command line)
PAIR := $(LANG)
override LANG := C.UTF-8
export LANG
else
PAIR := en-as
endif
# CORPUS is one path, which may hold spaces, or else a list that the shell expands.
CORPORA = $(if $(shell test -e "$(CORPUS)" && echo one),"$(CORPUS)",$(CORPUS))
TRAINING = --pair "$(PAIR)" $(if $(CORPUS),--corpus $(CORPORA)) $(ARGS)

.PHONY: help setup train-smt corpus train-ctx-nmt train-hybrid train-pretrained test lint pytest test-bounds bench

help: ## List the goals
	@echo 'make GOAL [LANG=en-as] [CORPUS="folder or files"] [ARGS="more options"]'
	@awk -F':.*## ' '/^[a-z-]+:.*## / {printf "  %-17s %s\n", $$1, $$2}' Makefile

setup: $(VENV)/.base ## Create the virtual environment

corpus: $(VENV)/.base ## Download public corpora from OPUS into corpora/<pair>/
	$(ANUBAD) corpus fetch --pair "$(PAIR)" $(ARGS)

train-smt: $(VENV)/.base ## Train, tune and score a phrase-based model
	$(ANUBAD) train smt $(TRAINING)

train-ctx-nmt: $(VENV)/.torch ## Train and score a context-aware neural model
	$(ANUBAD) train ctx-nmt $(TRAINING)

train-hybrid: $(VENV)/.torch ## Train both, the neural one rewriting the phrase-based one's drafts
	$(ANUBAD) train hybrid $(TRAINING)

train-pretrained: $(VENV)/.pretrained ## Download a public translator, fine-tune and score it
	$(ANUBAD) train pretrained $(TRAINING)

test: lint pytest ## Run ruff, mypy, import-linter and pytest

lint: $(VENV)/.dev
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy
	$(VENV)/bin/lint-imports --no-cache

pytest: $(VENV)/.dev
	$(VENV)/bin/pytest $(ARGS)

test-bounds: $(VENV)/.dev ## Run the kernels' tests with every array index checked
	NUMBA_BOUNDSCHECK=1 $(VENV)/bin/pytest tests/smt tests/packing $(ARGS)

bench: $(VENV)/.base ## Time Anubad beside each peer on PATH (see docs/benchmarks.md)
	$(VENV)/bin/python -m bench $(ARGS)

$(VENV)/bin/python:
	$(PYTHON) -m venv $(VENV)

EXTRAS.torch := [torch]
EXTRAS.pretrained := [pretrained]
EXTRAS.dev := [dev,torch,pretrained,ja,kenlm,server,cluster]
$(VENV)/.base $(VENV)/.torch $(VENV)/.pretrained $(VENV)/.dev: pyproject.toml constraints.txt | $(VENV)/bin/python
	$(VENV)/bin/python -m pip install --quiet -c constraints.txt -e ".$(EXTRAS$(@F))"
	@touch $@
