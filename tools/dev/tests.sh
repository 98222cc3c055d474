# shellcheck shell=bash
# The parts of ./dev test.

QUICK_PARTS=(core python fused onnx export torch tensorflow custom java node mpi interfaces gpu faults)

# run_tests [PART [ARGUMENT...]]
run_tests() {
  local part
  if (($# == 0)); then
    for part in "${QUICK_PARTS[@]}"; do "test_$part"; done
  elif declare -F "test_$1" >/dev/null; then
    "test_$1" "${@:2}"
  else
    usage >&2
    exit 2
  fi
}

test_core() {
  need "${BUILD_PACKAGES[@]}" "${TEST_PACKAGES[@]}"
  build dev
  ctest --preset dev --parallel "$JOBS" --label-exclude 'gpu|faults'
}

test_gpu() {
  need "${GPU_PACKAGES[@]}"
  need_python gpu test
  build dev
  ctest --preset dev --parallel "$JOBS" --label-regex gpu --exclude-regex 'Slow|Toolchains.2'
  dev_python -m pytest --quiet --numprocesses "$JOBS" tests/gpu
}

# test_python [FOLDER]
test_python() {
  need_python test
  build dev stitchjit_python run_cases
  dev_python -m pytest --quiet --numprocesses "$JOBS" "$@"
}

# Most of these tests use small arrays, which by default reach no fused kernel.
test_fused() {
  STITCHJIT_TIERS=fused test_python tests/bindings_python tests/onnx --ignore tests/bindings_python/test_tiers.py
}

test_onnx() { test_python tests/onnx; }

test_torch() { test_python tests/torch; }

# Exports for CUDA run on the test-only driver.
test_export() {
  need "${GPU_PACKAGES[@]}"
  need_python gpu test
  build dev run_export fake_cuda
  test_python tests/export
}

test_tensorflow() {
  need_python tensorflow
  test_python tests/tensorflow
}

# The GPU packages have nvcc.
test_custom() {
  need "${GPU_PACKAGES[@]}"
  need_python gpu test tensorflow
  build dev stitchjit_python
  dev_python -m pytest --quiet tests/custom
}

test_java() {
  build_java run_cases test_plugin
  maven test -DexcludedGroups=fused
  STITCHJIT_TIERS=fused maven test
  javac -Xlint:all,-try -Werror -cp build/dev/java/classes -d build/dev/java/others examples/java/*.java bench/hosts/*.java
  bash tests/examples/hosts.sh java
}

test_node() {
  build_node run_cases test_plugin
  for tiers in auto fused; do
    STITCHJIT_TIERS=$tiers STITCHJIT_CACHE_DIR=off dev_node --test --test-reporter=spec tests/bindings_node/*.test.cjs
  done
  bash tests/examples/hosts.sh node
  cp tests/bindings_node/declarations.mts build/dev
  "$NODE_TOOLS/.bin/tsc" --strict --noEmit --module node16 --target es2022 build/dev/declarations.mts
}

# Some ranks use OpenCL.
test_mpi() {
  need "${GPU_PACKAGES[@]}" "${MPI_PACKAGES[@]}"
  need_python test mpi
  build dev stitchjit_mpi stitchjit_python train_text
  dev_python -m pytest --quiet tests/mpi
}

test_faults() {
  need "${BUILD_PACKAGES[@]}" "${TEST_PACKAGES[@]}" "${GPU_PACKAGES[@]}"
  build dev stitchjit_faults stitchjit_tests
  ctest --preset dev --parallel "$JOBS" --label-regex faults --exclude-regex Slow
}

test_soak() {
  local each=$(((100000 + JOBS - 1) / JOBS))
  test_faults
  ctest --preset dev --verbose --label-regex faults --tests-regex Slow
  seq 0 "$each" 99999 | xargs -I FIRST -P "$JOBS" env "STITCHJIT_TEST_SEEDS=FIRST:$each" \
    build/dev/bin/stitchjit_faults --gtest_brief=1 --gtest_filter='Stress.Random*'
  need_python test
  build dev stitchjit_python
  seq 0 "$each" 99999 | PYTHONPATH=$DEV_PACKAGE xargs -I FIRST -P "$JOBS" \
    "$VENV/bin/python" tests/bindings_python/views/view_programs.py FIRST "$each"
}

test_sanitizers() {
  need "${BUILD_PACKAGES[@]}" "${TEST_PACKAGES[@]}" "${SANITIZER_PACKAGES[@]}"
  build sanitize
  ctest --preset sanitize --parallel "$JOBS" --exclude-regex 'Gpu.(OpenCl|Toolchains)|Faults.(OpenCl|Limits|.*Soak|.*Huge)'
  build threads
  ctest --preset threads --parallel "$JOBS" --label-exclude 'gpu|faults'
}

test_fuzz() {
  need "${SANITIZER_PACKAGES[@]}"
  need_python test
  build sanitize stitchjit_fuzz
  bash tests/faults/fuzz.sh "${1:-600}" "${@:2}"
}

# test_interfaces [--pin]: one file is pinned for each language. Python's lists the plug-ins too.
test_interfaces() {
  need_python test tensorflow
  build_java stitchjit_python
  maven compile
  build_node
  for language in c python java node; do bash tests/interfaces/check.sh "$language" "$@"; done
}

# test_numpy [FILE...] [--list]
test_numpy() {
  need_python test
  build dev stitchjit_python
  dev_python -m tests.numpy_suite "$@"
}

test_models() {
  need_python test models
  build dev run_export stitchjit_python
  dev_python -m pytest --quiet tests/models
}

test_full() {
  test_core
  STITCHJIT_TEST_EFFORT=16 test_python
  STITCHJIT_TEST_EFFORT=16 test_fused
  STITCHJIT_TEST_EFFORT=16 ctest --preset dev --parallel "$JOBS" -R 'RandomPrograms|OtherProcessors|Math'
  STITCHJIT_TEST_EFFORT=4 test_gpu
  ctest --preset dev --parallel "$JOBS" -R 'Gpu.(OpenClSlow|Toolchains.2)'
  test_onnx
  test_export
  STITCHJIT_TEST_EFFORT=16 test_torch
  test_tensorflow
  test_custom
  test_java
  test_node
  test_mpi
  test_models
  run_tests numpy
  run_tests interfaces
  test_soak
  test_sanitizers
  run_tests fuzz
  package
  bash tests/package/python_installs.sh
  bash tests/package/host_installs.sh
  gpu_bundle
  bash tests/package/gpu_bundle.sh
  lint all
}
