# A front for CMake. Every target first installs the packages that are missing.
#
#   make                        build everything into build/
#   make run [FILE=edges.txt]   run the routes example, on that graph or on one that it makes
#   make test                   run the tests
#   make bench [SUITE=runtime]  run a suite of benchmarks
#   make package                write the CPack archive into build/
#
# CMAKE_ARGS goes to CMake, as in CMAKE_ARGS=-DTROUPE_CUDA=OFF, and ARGS to the program that `run` or `bench` starts.

BUILD ?= build
SUITE ?= runtime
JOBS ?= $(shell nproc)
export CMAKE_GENERATOR ?= Ninja

# FILE reaches the recipe through the environment, so that neither make nor the shell reads anything into it.
override FILE := $(value FILE)
export FILE
MAKEOVERRIDES :=

BUILD_COMMAND = cmake --build $(BUILD) --parallel $(JOBS)

.PHONY: all configure run test bench package clean
.NOTPARALLEL:

all: configure
	$(BUILD_COMMAND)

configure:
	@scripts/install-missing
	cmake -S . -B $(BUILD) $(CMAKE_ARGS)

run: configure
	$(BUILD_COMMAND) --target routes
	@case "$$FILE" in -*) FILE="./$$FILE" ;; esac; $(BUILD)/bin/routes $${FILE:+"$$FILE"} $(ARGS)

test: all
	ctest --test-dir $(BUILD) --output-on-failure --no-tests=error --parallel $(JOBS)

bench: configure
	$(BUILD_COMMAND) --target bench_$(SUITE)
	$(BUILD)/bin/bench_$(SUITE) --results benches/results \
	  --commit "$$(git rev-parse --short HEAD 2>/dev/null || echo unknown)" $(ARGS)

package: configure
	$(BUILD_COMMAND) --target package

clean:
	rm -rf $(BUILD)
