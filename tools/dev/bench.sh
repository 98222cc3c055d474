# shellcheck shell=bash
# The benchmarks behind ./dev bench.

bench() {
  need_python bench models tensorflow
  build dev stitchjit_bench stitchjit_planning_bench stitchjit_python
  # OpenBLAS gets to choose its own best kernels.
  unset OPENBLAS_CORETYPE OPENBLAS_L2_SIZE
  case ${1:-} in
    core) build/dev/bin/stitchjit_bench --benchmark_filter="${2:-.}" ;;
    python) dev_python -m bench.python_overhead ;;
    calls | fft | growth | linalg | loops | programs | random | recurrent | sparse) dev_python -m "bench.$1" "${@:2}" ;;
    planning) build/dev/bin/stitchjit_planning_bench ;;
    *) dev_python -m bench.comparison "$@" ;;
  esac
}

bench_hosts() {
  need_python
  build_java stitchjit_gpu_bench
  maven compile
  build_node
  NODE_PATH=$DEV_NODE_MODULES dev_python bench/hosts/contest.py
}

bench_distributed() {
  need "${MPI_PACKAGES[@]}"
  need_python bench
  build dev stitchjit_mpi stitchjit_python
  dev_python -m bench.distributed "$@"
}
