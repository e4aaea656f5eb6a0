# The commands that people type. CMake does the building.

BUILD ?= build
LINT_BUILD ?= $(BUILD)/lint
PREFIX ?= /usr/local
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
export JOBS

# For CMake, such as -DWARMSTART_SANITIZE=address,undefined; and for ctest or the program run.
CMAKE_FLAGS ?=
ARGS ?=

MAKEFLAGS += --no-print-directory
.NOTPARALLEL:
.PHONY: all run test lint format bench install clean help

all: ## Build the library and the warmstart command; installs nothing
	@scripts/build $(BUILD) $(CMAKE_FLAGS) -- warmstart warmstart_static warmstart_command

run: ## Set up, build, and run the demo on the best device present
	@scripts/setup build
	@scripts/build $(BUILD) $(CMAKE_FLAGS) -- warmstart_command demo
	@$(BUILD)/examples/demo $(ARGS)

test: ## Set up, build, and run every test
	@scripts/setup build test
	@scripts/build $(BUILD) -DWARMSTART_TESTS=ON $(CMAKE_FLAGS)
	@ctest --test-dir $(BUILD) --output-on-failure --no-tests=error --parallel $(JOBS) $(ARGS)

lint: ## Set up, build with -Werror, and check format, layers and static analysis
	@scripts/setup build test lint
	@scripts/build $(LINT_BUILD) -DWARMSTART_TESTS=ON -DWARMSTART_WERROR=ON $(CMAKE_FLAGS)
	@scripts/lint $(LINT_BUILD)

format: ## Lay out the C and CUDA sources as `make lint` wants them
	@scripts/setup lint
	@scripts/lint --format

bench: ## Set up, build, and run the benchmark
	@scripts/setup build
	@scripts/build $(BUILD) $(CMAKE_FLAGS) -- warmstart_bench
	@$(BUILD)/warmstart-bench $(ARGS)

install: all ## Install the libraries, the headers and the command under PREFIX
	@cmake --install $(BUILD) --prefix "$(PREFIX)"

clean: ## Remove everything that was built
	rm -rf $(BUILD)

help: ## List these commands
	@sed -n 's/^\([a-z]*\):.*## /make \1\t/p' Makefile | expand -t 16
