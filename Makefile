# Every target sets up what it needs, inside .venv and build.

ifneq ($(shell uname -s),Linux)
$(error headrace builds only for Linux)
endif

PYTHON ?= python3
JOBS ?= $(shell nproc)

BIN := .venv/bin
export PATH := $(CURDIR)/$(BIN):$(PATH)
export CMAKE_BUILD_PARALLEL_LEVEL := $(JOBS)

PIP := $(BIN)/python -m pip --quiet --disable-pip-version-check
INSTALL := $(PIP) install --no-build-isolation --config-settings build-dir=build/python --editable
# Hydra's parser comes as source, and needs setuptools to build.
BUILD_TOOLS := scikit-build-core pybind11 cmake ninja setuptools
CTEST_FLAGS := --output-on-failure --no-tests=error --parallel $(JOBS)
NATIVE := $(shell find native -type f)
CXX_FILES := $(shell find native tests bench -name '*.cpp' -o -name '*.hpp')

.PHONY: demo build test release-check sanitize lint format bench notebook clean

demo: build
	$(BIN)/headrace sweep quickstart

build: .venv/built

$(BIN)/ninja:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "headrace needs Python 3.11 or later; name one with PYTHON=")'
	$(PYTHON) -m venv .venv
	$(PIP) install --upgrade pip $(BUILD_TOOLS)

.venv/built: $(BIN)/ninja pyproject.toml $(NATIVE)
	@echo "Building the engine; the first time takes a minute or two."
	$(INSTALL) .
	@touch $@

# The extras of pyproject.toml, such as .venv/with-test.
.venv/with-%: pyproject.toml | .venv/built
	$(INSTALL) '.[$*]'
	@touch $@

test: build .venv/with-test
	cmake build/python -DHEADRACE_TESTS=ON --log-level=WARNING
	cmake --build build/python --target headrace_tests
	ctest --test-dir build/python/tests $(CTEST_FLAGS)
	$(BIN)/python -m pytest --numprocesses $(JOBS) --maxprocesses 4 --dist worksteal

release-check: test
	$(BIN)/python -m pytest -m slow

sanitize: sanitize-address,undefined sanitize-thread

sanitize-%: $(BIN)/ninja
	cmake -S native -B 'build/$*' -G Ninja -DHEADRACE_TESTS=ON -DHEADRACE_SANITIZE='$*' \
	  -DCMAKE_BUILD_TYPE=None -DCMAKE_CXX_FLAGS='-Og -g1 -D_GLIBCXX_ASSERTIONS'
	cmake --build 'build/$*' --target headrace_tests
	ctest --test-dir 'build/$*/tests' $(CTEST_FLAGS)

lint: build .venv/with-lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	@$(BIN)/clang-format --dry-run --Werror $(CXX_FILES)
	@echo clang-tidy
	@find native bench tests/native -name '*.cpp' | PYTHON=$(BIN)/python xargs -n 1 -P $(JOBS) .ci/tidy

format: .venv/with-lint
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format
	@$(BIN)/clang-format -i $(CXX_FILES)

# ONLY=word runs the comparisons whose names hold that word.
bench: build .venv/with-bench
	$(BIN)/python -m bench $(ONLY)

notebook: build .venv/with-notebook
	$(BIN)/jupyter lab notebooks/first_sweep.ipynb

clean:
	rm -rf build .venv
