# The commands that people type. CMake does the building.

BUILD ?= build
LINT_BUILD ?= $(BUILD)/lint
PREFIX ?= /usr/local
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
export JOBS
export VENV = $(BUILD)/venv
PYTHON ?= $(or $(wildcard $(VENV)/bin/python),python3)

# For CMake, such as -DWARMSTART_SANITIZE=address,undefined; and for ctest or the program run.
CMAKE_FLAGS ?=
ARGS ?=

MAKEFLAGS += --no-print-directory
.NOTPARALLEL:
.PHONY: all examples run test lint format bench wheel test-pip install deb clean help

all: ## Build the library and the warmstart command; installs nothing
	@scripts/build $(BUILD) $(CMAKE_FLAGS) -- warmstart warmstart_static warmstart_command

examples: ## Build the programs of examples/, in BUILD/examples; installs nothing
	@scripts/build $(BUILD) $(CMAKE_FLAGS) -- demo embedded_kernel image_pipeline make_sudoku

run: ## Set up, build, and run the demo on the best device present
	@scripts/setup build
	@scripts/build $(BUILD) $(CMAKE_FLAGS) -- warmstart_command demo
	@$(BUILD)/examples/demo $(ARGS)

test: ## Set up, build, and run every test
	@scripts/setup build test python
	@scripts/build $(BUILD) -DWARMSTART_TESTS=ON $(CMAKE_FLAGS)
	@ctest --test-dir $(BUILD) --output-on-failure --no-tests=error --parallel $(JOBS) $(ARGS)

lint: ## Set up, build with -Werror, and check format, layers and static analysis
	@scripts/setup build test lint python
	@scripts/build $(LINT_BUILD) -DWARMSTART_TESTS=ON -DWARMSTART_WERROR=ON $(CMAKE_FLAGS)
	@scripts/lint $(LINT_BUILD)

format: ## Lay out the C, CUDA and Python sources as `make lint` wants them
	@scripts/setup lint
	@scripts/lint --format

bench: ## Set up, build, and time warmstart beside the peers that are installed
	@scripts/setup build
	@scripts/build $(BUILD) $(CMAKE_FLAGS) -- warmstart_bench
	@PYTHONPATH=$(BUILD)/python$${PYTHONPATH:+:$$PYTHONPATH} $(PYTHON) -m bench.compare \
	    --program $(BUILD)/warmstart-bench --output $(BUILD)/bench-results $(ARGS)

wheel: ## Set up, build, and make a Python wheel that carries its libraries, in BUILD/dist
	@scripts/setup build
	@scripts/python-wheel $(BUILD)

test-pip: ## Check that pip builds and installs the last commit from a git URL; slow
	@scripts/setup build
	@scripts/python-env $(VENV)
	@$(VENV)/bin/python -m pytest --confcutdir tests/python/packaging_tests \
	    tests/python/packaging_tests/test_source.py

install: all ## Install the libraries, the headers, the command and its manual under PREFIX
	@cmake --install $(BUILD) --prefix "$(patsubst ~/%,$(HOME)/%,$(PREFIX))"

deb: all ## Set up the packaging tools, and build a Debian package in the build folder
	@scripts/setup deb
	@cpack --config $(BUILD)/CPackConfig.cmake -B $(BUILD)

clean: ## Remove everything that was built
	rm -rf $(BUILD)

help: ## List these commands
	@sed -n 's/^\([a-z-]*\):.*## /make \1\t/p' Makefile | expand -t 16
