ifeq ($(OS),Windows_NT)
PYTHON ?= python
BIN := .venv/Scripts
UV := $(BIN)/uv.exe
else
PYTHON ?= python3
BIN := .venv/bin
UV := $(BIN)/uv
endif

.PHONY: demo test check build bench images

demo: .venv/.demo ## Open the quickstart in JupyterLab.
	$(BIN)/jupyter lab notebooks/quickstart.ipynb $$($(BIN)/python -c 'import os; print("--allow-root" * (os.name == "posix" and os.geteuid() == 0))') $(ARGS)

test: check .venv/.browser ## Every check and test.
	cd js && npm test
	$(BIN)/pytest -n 2 --dist loadfile $(ARGS)

check: .venv/.dev js/node_modules ## Lint, types, and that the committed bundle and types are current.
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	cd js && npm run check
	$(BIN)/python scripts/check_generated.py

build: .venv/.dev js/node_modules ## Regenerate the view's types and bundle.
	$(BIN)/python scripts/generate_types.py
	cd js && npm run build

bench: .venv/.browser ## Measure cellside beside its peers, which get an environment of their own.
	$(UV) venv -q --allow-existing -p $(BIN)/python .venv-bench
	$(UV) pip install -q -p .venv-bench -e ".[demo]" --group bench
	.venv-bench/$(notdir $(BIN))/python -m bench.peers $(ARGS)

images: .venv/.browser ## Record the README's pictures.
	$(BIN)/python -m scripts.record_images

$(UV):
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q uv

.venv/.demo: pyproject.toml | $(UV)
	$(UV) pip install -q -p .venv -e ".[demo]"
	touch $@

.venv/.dev: pyproject.toml | $(UV)
	$(UV) pip install -q -p .venv -e ".[demo]" --group dev
	touch $@

.venv/.browser: .venv/.dev
	sh scripts/install_browser.sh $(BIN)/python
	touch $@

js/node_modules: js/package-lock.json
	cd js && npm ci
	touch $@
