# The front door to CMake. To build and run one test:
#   make build/asan/build.ninja && ninja -C build/asan tests/base/test_vec && build/asan/tests/base/test_vec
.PHONY: all test test-asan test-tsan clean
JOBS ?= $(shell nproc)
CTEST = ctest --output-on-failure -j $(JOBS) --test-dir

all: build/build.ninja
	ninja -C build -j $(JOBS)

test: test-asan test-tsan

test-asan: build/asan/build.ninja
	ninja -C build/asan -j $(JOBS) tests
	$(CTEST) build/asan

# ThreadSanitizer cannot start under the widest address randomisation of recent kernels.
test-tsan: build/tsan/build.ninja
	ninja -C build/tsan -j $(JOBS) threaded_tests
	setarch -R $(CTEST) build/tsan -L threaded

build/asan/build.ninja: SANITIZE = address,undefined
build/tsan/build.ninja: SANITIZE = thread
build/build.ninja build/asan/build.ninja build/tsan/build.ninja:
	cmake -S . -B $(@D) -G Ninja -DVONK_SANITIZE=$(SANITIZE)

clean:
	rm -rf build
