PYTHON ?= python$(shell cat .python-version)
VENV ?= .venv
# Treebanks, plain text and the peers' models; docs/training.md has the layout.
DATA ?= ../shared
DEVICE ?= cpu
# The name of the model for spaCy to download, or a folder that holds it.
SPACY_MODEL ?= en_core_web_sm
BIN := $(VENV)/bin

.PHONY: serve test bench data evaluate index

serve: $(VENV)/.service
	$(BIN)/udserve serve

test: $(VENV)/.everything
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile

bench: $(VENV)/.everything .venv-bench/.peers
	test -d $(SPACY_MODEL) || .venv-bench/bin/pip show --quiet $(SPACY_MODEL) || .venv-bench/bin/spacy download $(SPACY_MODEL)
	$(BIN)/python benchmarks/run.py --data $(DATA) --peers .venv-bench/bin/python --spacy-model $(SPACY_MODEL) --device $(DEVICE) $(BENCH)
	test -d $(SPACY_MODEL) || $(BIN)/pip show --quiet $(SPACY_MODEL) || $(BIN)/spacy download $(SPACY_MODEL)
	$(BIN)/python benchmarks/corpora.py --data $(DATA) --spacy-model $(SPACY_MODEL)
	$(BIN)/python benchmarks/cluster.py --data $(DATA)

# Downloads the treebanks that the recipes name.
data: $(VENV)/.everything
	$(BIN)/udserve-train download trainer/recipes/treebanks.tsv --data $(DATA)

# Scores the models on their test sets, and rewrites their cards and docs/accuracy.md.
evaluate: $(VENV)/.everything
	$(BIN)/python benchmarks/accuracy.py --data $(DATA) $(MODELS)
	$(BIN)/python benchmarks/ordinary_text.py --data $(DATA)

# Lists the models for `udserve install`. Run it when one of them has changed.
index: $(VENV)/.service
	$(BIN)/python -c 'import pathlib; from udserve.store import index; index.INDEX.write_bytes(index.spell_index(pathlib.Path("models")))'

# `make model-en_ewt-large` and `make model-en_ewt` retrain those two, and so for each recipe.
.SECONDEXPANSION:
model-%: $(VENV)/.everything $$(if $$(filter %-large mul,$$*),,models/$$*-large/build.json)
	$(BIN)/udserve-train train --recipe 'trainer/recipes/languages.toml#$*' --data $(DATA) --out models/$* --work runs/$*

.PRECIOUS: models/%/build.json
models/%/build.json: models/%/adapters.safetensors | $(VENV)/.everything
	$(BIN)/udserve-train export $*

$(VENV)/.service: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable .
	touch $@

$(VENV)/.everything: $(VENV)/.service
	$(BIN)/pip install --quiet --editable '.[train,lexicons,arrow,spacy,test]'
	touch $@

.venv-bench/.peers: benchmarks/requirements.txt
	$(PYTHON) -m venv .venv-bench
	.venv-bench/bin/pip install --quiet --requirement $<
	touch $@
