# The front door to CMake. To build and run one test:
#   make build/asan/build.ninja && ninja -C build/asan tests/store/test_store && build/asan/tests/store/test_store
.PHONY: all demo test test-asan test-tsan test-programs test-system lint lint-c lint-python format bench spark simulate clean
.PHONY: docs install wheel wheel-tools test-clang test-aarch64
MAKEFLAGS += --no-print-directory
JOBS ?= $(shell nproc)
TEXT = /usr/share/common-licenses
# Answers recorded from real PySpark, which `make test` also checks if they are there.
SHARED = ../shared
CTEST = ctest --output-on-failure -j $(JOBS) --test-dir
C_FILES = $(shell find include src python/ext tests examples bench scripts -name '*.[ch]' -o -name '*.cpp')
LINTERS = build/conda/lint
PEERS = build/conda/peers
MINIO = build/conda/minio
PREFIX ?= /usr/local
WHEEL_PYTHON = 3.11
WHEEL_TOOLS = $(CURDIR)/build/conda/wheel-$(WHEEL_PYTHON)

all: build/build.ninja
	ninja -C build -j $(JOBS)

# CMake reads DESTDIR from the environment.
install: all
	cmake --install build --prefix '$(abspath $(PREFIX))'

# An sdist, and a wheel that carries its native libraries, in build/dist.
wheel: wheel-tools
	rm -rf build/dist build/unrepaired build/repaired
	$(WHEEL_TOOLS)/bin/python -m build --no-isolation --sdist --outdir build/dist
	CMAKE_BUILD_PARALLEL_LEVEL=$(JOBS) $(WHEEL_TOOLS)/bin/python -m build --no-isolation --wheel --outdir build/unrepaired \
	    -C build-dir=build/wheel-$(WHEEL_PYTHON) -C cmake.define.VONK_BUNDLE=ON
	PATH="$(WHEEL_TOOLS)/bin:$$PATH" auditwheel repair --wheel-dir build/repaired build/unrepaired/*.whl
	$(WHEEL_TOOLS)/bin/python scripts/add_licences.py build/repaired/*.whl build/dist build/wheel-$(WHEEL_PYTHON)/*.inputs

wheel-tools:
	scripts/conda-env.sh $(WHEEL_TOOLS) python=$(WHEEL_PYTHON) pip scikit-build-core python-build auditwheel patchelf \
	    wheel cloudpickle

demo:
	scripts/install-packages.sh build
	$(MAKE) all
	scripts/demo.sh '$(TEXT)'

test:
	scripts/install-packages.sh test
	$(MAKE) -j1 test-asan test-tsan test-programs

test-asan: build/asan/build.ninja
	ninja -C build/asan -j $(JOBS) tests
	$(CTEST) build/asan

# ThreadSanitizer cannot start under the widest address randomisation of recent kernels, and containers may
# forbid turning that off.
test-tsan: build/tsan/build.ninja
	ninja -C build/tsan -j $(JOBS) threaded_tests
	$(shell setarch -R true 2>/dev/null && echo setarch -R) $(CTEST) build/tsan -L threaded

test-programs: all
	ninja -C build -j $(JOBS) test_programs
	/usr/bin/python3 -m pytest
ifneq ($(wildcard $(SHARED)/pyspark/cases.py),)
	build/vonk submit $(SHARED)/pyspark/cases.py --check $(SHARED)/pyspark/cases.json
	build/vonk submit $(SHARED)/spec/plans.py --check $(SHARED)/spec/plans.expected.jsonl
endif

# Against real programs, which it installs from conda-forge. For some: make test-system ARGS='-k pyspark'
# With ARGS it leaves out clang and aarch64, and expects `make wheel` to have been run for the packages' tests.
test-system:
	scripts/install-packages.sh system
	$(MAKE) -j1 spark all $(if $(ARGS),,wheel)
	scripts/conda-env.sh $(MINIO) minio-server
	ninja -C build -j $(JOBS) test_programs
	/usr/bin/python3 -m pytest tests/system $(ARGS)
ifeq ($(ARGS),)
	$(MAKE) -j1 test-clang test-aarch64
endif

test-clang:
	scripts/install-packages.sh ports
	CC=clang CXX=clang++ cmake -S . -B build/clang -G Ninja -DCMAKE_C_FLAGS=-Werror -DCMAKE_CXX_FLAGS=-Werror
	ninja -C build/clang -j $(JOBS) all tests
	$(CTEST) build/clang

test-aarch64:
	scripts/install-packages.sh ports
	scripts/arm64-sysroot.sh build/arm64-sysroot
	cmake -S . -B build/aarch64 -G Ninja --toolchain cmake/aarch64.cmake -DCMAKE_C_FLAGS=-Werror
	ninja -C build/aarch64 -j $(JOBS) tests
	scripts/with-arm64.sh build/arm64-sysroot $(CTEST) build/aarch64

lint:
	scripts/install-packages.sh lint
	$(MAKE) -j1 lint-python lint-c

lint-c: build/build.ninja
	/usr/bin/python3 scripts/check_layers.py src
	@clang-format --dry-run --Werror $(C_FILES)
	ninja -C build build.ninja
	@printf '%s\n' $(filter-out %.h,$(C_FILES)) | xargs -n 4 -P $(JOBS) clang-tidy -p build --quiet

lint-python:
	scripts/conda-env.sh $(LINTERS) python=3.12 ruff=0.16 mypy=1.20
	$(LINTERS)/bin/ruff check
	$(LINTERS)/bin/ruff format --check
	$(LINTERS)/bin/mypy

format:
	@clang-format -i $(C_FILES)

docs: build/build.ninja
	ninja -C build settings_page
	build/settings_page <docs/settings.md >build/settings.md
	cp build/settings.md docs/

# For the options: make bench ARGS=--help
bench:
	scripts/install-packages.sh build
	scripts/unpack-dictionary.sh
	scripts/conda-env.sh $(PEERS) python=3.12 python-duckdb polars numpy
	scripts/conda-env.sh $(MINIO) minio-server
	$(MAKE) -j1 spark all
	ninja -C build -j $(JOBS) tests/sched/programs/scale
	$(PEERS)/bin/python bench/run.py $(ARGS)

# Real PySpark, for the benchmark and the system tests.
spark:
	scripts/conda-env.sh build/conda/spark python=3.11 pyspark=4.1.2 openjdk=17 numpy pytest cloudpickle ipykernel pip

build/asan/build.ninja: SANITIZE = address,undefined
build/tsan/build.ninja: SANITIZE = thread
build/build.ninja build/asan/build.ninja build/tsan/build.ninja:
	@command -v cmake >/dev/null && command -v ninja >/dev/null || \
	    { echo "vonk needs CMake and Ninja. On Debian: apt-get install cmake ninja-build" >&2 && exit 1; }
	cmake -S . -B $(@D) -G Ninja -DVONK_SANITIZE=$(SANITIZE)

# The scheduler under random graphs, jobs and faults. To repeat one seed: make simulate FIRST_SEED=35 SEEDS=1
FIRST_SEED ?= 0
SEEDS ?= 1000000
simulate: build/build.ninja
	ninja -C build -j $(JOBS) tests/sched/programs/simulate
	build/tests/sched/programs/simulate $(FIRST_SEED) $(SEEDS)

clean:
	rm -rf build
