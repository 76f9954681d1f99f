# Every target sets up what it needs, given Python 3.14+ and Rust 1.100+.

PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
# The levels below the best one. A level that the CPU lacks falls back to its best.
SIMD_LEVELS := avx2 sse4.2 baseline

export VIRTUAL_ENV := $(abspath $(VENV))
export PATH := $(VIRTUAL_ENV)/bin:$(PATH)

.PHONY: demo test lint bench bench-cluster bench-rust check-install check-arm build
.NOTPARALLEL:

demo: build $(VENV)/demo.installed
	$(BIN)/python examples/demo.py

test: build $(VENV)/test.installed
	cargo test --locked --features arrow
	for level in $(SIMD_LEVELS); do LODESTAR_SIMD=$$level cargo test --locked --features arrow --lib --quiet || exit; done
	$(BIN)/python -m pytest

lint: $(VENV)/test.installed
	cargo fmt --check
	cargo clippy --locked --all-targets -- -D warnings
	cargo clippy --locked --all-targets --features python -- -D warnings
	RUSTDOCFLAGS="-D warnings" cargo doc --locked --features arrow --no-deps
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict python

# The benchmarks share the tests' catalogue. ONLY="words" selects rows.
# bench-search takes its arguments there, ONLY="--seconds 600 --seed 1", and bench-earlier a commit.
bench: bench-targets

bench-%: build $(VENV)/bench.installed
	PYTHONPATH=tests/support $(BIN)/python benchmarks/$*.py $(ONLY)

bench-cluster: build $(VENV)/bench.installed
	$(BIN)/python -m pip install --quiet --no-deps --upgrade --target $(VENV)/oldest-dask --group oldest-dask
	PYTHONPATH=$(VENV)/oldest-dask:tests/support $(BIN)/python benchmarks/cluster.py

bench-rust:
	cargo bench --locked --bench crate

check-install: $(VENV)/build.installed
	bash .ci/check-install

# Installs an emulator, a linker and more Rust targets, so it is no part of `test`.
check-arm:
	bash .ci/check-other-machines

# Cargo knows what is out of date, so this always runs.
build: $(VENV)/build.installed
	$(BIN)/maturin develop --release --locked

$(VENV)/%.installed: pyproject.toml | $(VENV)/created
	$(BIN)/python -m pip install --quiet --group $*
	touch $@

$(VENV)/created:
	$(PYTHON) -m venv $(VENV)
	touch $@
