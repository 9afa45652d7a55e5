PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready

.PHONY: setup demo test lint generate bench

setup: $(READY)

$(READY): setup.cfg constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -c constraints.txt -e '.[dask,onnx,sklearn,dev]'
	touch $@

# A plain and a hardened model on the same variants.
demo: $(READY)
	$(BIN)/robuststance attack stance-baseline examples/stance.csv \
		--out runs/demo/plain --html runs/demo/report.html
	$(BIN)/robuststance attack stance-general examples/stance.csv --out runs/demo/hardened
	$(BIN)/robuststance compare runs/demo/plain runs/demo/hardened --html runs/demo/comparison.html

test: $(READY)
	OMP_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist loadfile

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

generate: $(READY)
	$(BIN)/python scripts/write_keywords.py
	$(BIN)/python scripts/write_reference.py

# DATA is a folder of public data sets; docs/benchmarks.md lists them.
bench: $(READY)
	$(BIN)/python benchmarks/startup.py
	$(BIN)/python benchmarks/scaling.py
	$(if $(DATA),$(BIN)/python benchmarks/prediction.py \
		$(DATA)/sentiment/sst2/dev.tsv $(DATA)/stance/debateforum/dev.csv)
