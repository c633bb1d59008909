PYTHON ?= python3
CORES ?= all
BIN := .venv/bin
BIOME := npx --yes @biomejs/biome@2.6.12
TSC := npx --yes -p typescript@5.9.3 tsc

.PHONY: run test lint format schema pins

run: .venv/installed
	$(BIN)/biopitch run --cores $(CORES)

test: .venv/installed
	$(BIN)/pytest -n 2 --dist loadfile

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIOME) ci --error-on-warnings
	$(TSC) -p tsconfig.json
	$(BIN)/snakefmt --check Snakefile rules
	$(BIN)/snakemake --lint
	$(BIN)/snakemake --lint --config 'batch={shards: [0]}'

format: .venv/installed
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .
	$(BIN)/snakefmt Snakefile rules
	$(BIOME) check --write

schema: .venv/installed
	$(BIN)/python -c 'import json; from biopitch.study.config.study import Study; print(json.dumps(Study.model_json_schema(), indent=1))' > config/config.schema.json

pins:
	$(BIN)/uv pip compile pyproject.toml --quiet --all-extras --universal --python-version 3.11 --no-header --no-annotate -o envs/requirements.txt

# basic-pitch goes in without its dependencies: only its ONNX model is used, not TensorFlow.
# Importing pYIN compiles librosa, once; Intel Macs have none.
.venv/installed: pyproject.toml envs/requirements.txt
	test -x $(BIN)/python || "$(PYTHON)" -m venv .venv
	$(BIN)/python -m pip install --quiet --no-deps -r envs/requirements.txt basic-pitch==0.4.0 -e .
	$(BIN)/python -c 'import biopitch.trackers.pyin' || true
	touch $@
