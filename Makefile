PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint format bench pictures clean

demo: .venv/base
	$(BIN)/msimg segment sample_images/coffee.png --emit mean,overlay -o build/demo

test: .venv/dev
	$(BIN)/python -m pytest -q

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

format: .venv/dev
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .

# PHOTOS is a folder to time on, PHONE a large JPEG, and PARTS names some of the benchmarks.
bench: .venv/bench
	$(BIN)/python -m tests.benchmarks $(if $(PHOTOS),--photos "$(PHOTOS)") $(if $(PHONE),--phone "$(PHONE)") $(PARTS)

pictures: .venv/dev
	$(BIN)/python docs/make_pictures.py

clean:
	rm -rf .venv build .mypy_cache .pytest_cache .ruff_cache

.venv/base: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install -q -e .
	touch $@

.venv/dev .venv/bench: .venv/base
	$(BIN)/python -m pip install -q -e ".[$(@F)]"
	touch $@
