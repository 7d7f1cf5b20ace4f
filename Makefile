# Every target sets up what it needs, inside .venv and build.

ifneq ($(shell uname -s),Linux)
$(error headrace builds only for Linux)
endif

SHELL := bash
.SHELLFLAGS := -o pipefail -c

PYTHON ?= python3
JOBS ?= $(shell nproc)
SOAK_SECONDS ?= 1800
FUZZ_SECONDS ?= 300

BIN := .venv/bin
export PATH := $(CURDIR)/$(BIN):$(PATH)
# The tests start thousands of processes, and each would compile the whole package again.
unexport PYTHONDONTWRITEBYTECODE
export CMAKE_BUILD_PARALLEL_LEVEL := $(JOBS)

PIP := $(BIN)/python -m pip --disable-pip-version-check install
EDITABLE := --no-build-isolation --config-settings build-dir=build/python --editable
# Hydra's parser comes as source, and needs setuptools to build.
BUILD_TOOLS := scikit-build-core pybind11 cmake ninja setuptools
CTEST_FLAGS := --output-on-failure --no-tests=error --parallel $(JOBS)
NATIVE := $(shell find native -type f ! -name '*.md')
SANITIZERS := address,undefined thread
CXX_FILES := $(shell find native python tests bench experiments -name '*.cpp' -o -name '*.hpp')

.PHONY: demo build build-tests test build-sanitized sanitize lint format bench docs notebook clean
.PHONY: release-check slow-tests soak fuzz installs aarch64

# KEYS='repeats=1' sets keys of the sweep.
demo: build
	@out=results/demo-$$(date +%Y%m%d-%H%M%S) && \
	  $(BIN)/headrace sweep quickstart $(KEYS) --out $$out && $(BIN)/headrace report $$out

build: .venv/built

$(BIN)/ninja:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "headrace needs Python 3.11 or later; name one with PYTHON=")'
	$(PYTHON) -m venv .venv
	$(PIP) --quiet --upgrade pip $(BUILD_TOOLS)

.venv/built: $(BIN)/ninja pyproject.toml $(NATIVE)
	@echo "Building the engine. The first time takes a few minutes; build/log has the details."
	@mkdir -p build
	@$(PIP) --verbose $(EDITABLE) . 2>&1 | tee build/log | \
	  sed -un 's,^ *\[\([0-9]*\)/\([0-9]*\)\].*,Step \1 of \2,p; s/^Installing collected.*/Installing Python packages/p' | \
	  while read -r line; do printf '\r%s' "$$line"; done || { echo; tail -n 40 build/log; exit 1; }
	@echo
	@touch $@

# The extras of pyproject.toml, such as .venv/with-test or .venv/with-test,lint.
.venv/with-%: pyproject.toml | .venv/built
	$(PIP) --quiet $(EDITABLE) '.[$*]'
	@for extra in $$(echo '$*' | tr , ' '); do touch .venv/with-$$extra; done

build-tests: build .venv/with-test
	cmake build/python -DHEADRACE_TESTS=ON --log-level=WARNING
	cmake --build build/python --target headrace_tests

# MARKERS='not slow' chooses the Python tests by their markers.
test: build-tests
	ctest --test-dir build/python/tests $(CTEST_FLAGS)
	$(BIN)/python -m pytest --numprocesses $(JOBS) --maxprocesses 4 --dist worksteal \
	  $(if $(MARKERS),-m '$(MARKERS)')

release-check: test slow-tests soak fuzz installs aarch64

slow-tests: build .venv/with-test-all
	$(BIN)/python -m pytest -m slow -rP --show-capture=stdout

soak: build-tests build-with-thread
	printf '%s\n' python thread | HEADRACE_SOAK_SECONDS=$(SOAK_SECONDS) \
	  xargs -P 2 -I BUILD env build/BUILD/tests/headrace_tests --gtest_filter='Soak.*'

fuzz: build .venv/with-fuzz
	HEADRACE_FUZZ_SECONDS=$(FUZZ_SECONDS) $(BIN)/python -m pytest -m fuzz -rP --numprocesses $(JOBS)

installs:
	.ci/installs

aarch64: $(BIN)/ninja
	cmake -S native -B build/aarch64 -G Ninja -DHEADRACE_TESTS=ON --toolchain $(CURDIR)/.ci/aarch64.cmake
	cmake --build build/aarch64 --target headrace_tests
	ctest --test-dir build/aarch64/tests $(CTEST_FLAGS)

build-sanitized: $(SANITIZERS:%=build-with-%)

build-with-%: $(BIN)/ninja
	cmake -S native -B 'build/$*' -G Ninja -DHEADRACE_TESTS=ON -DHEADRACE_SANITIZE='$*' \
	  -DCMAKE_BUILD_TYPE=None -DCMAKE_CXX_FLAGS='-Og -g1 -D_GLIBCXX_ASSERTIONS'
	cmake --build 'build/$*' --target headrace_tests

sanitize: $(SANITIZERS:%=sanitize-%)

sanitize-%: build-with-%
	ctest --test-dir 'build/$*/tests' $(CTEST_FLAGS)

lint: build .venv/with-lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	@$(BIN)/clang-format --dry-run --Werror $(CXX_FILES)
	@echo clang-tidy
	@JOBS=$(JOBS) $(BIN)/python .ci/tidy.py

format: .venv/with-lint
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format
	@$(BIN)/clang-format -i $(CXX_FILES)

# ONLY=word runs the rows whose names hold that word, and ONLY=long those that are otherwise left out.
bench: build .venv/with-bench
	$(BIN)/python -m bench $(ONLY)

# QUICK=1 gives the notebooks tiny trials.
docs: build .venv/with-docs
	doxygen docs/Doxyfile
	$(BIN)/sphinx-build --quiet --fail-on-warning --fresh-env --conf-dir docs --doctree-dir build/doctrees . build/site
	@echo build/site/index.html

notebook: build .venv/with-notebook
	$(BIN)/jupyter lab notebooks/first_sweep.ipynb --ServerApp.root_dir=.

clean:
	rm -rf build .venv
