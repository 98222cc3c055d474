#!/usr/bin/env bash
# fuzz.sh SECONDS [TARGET...]: runs each target of libFuzzer, or those named, for that long. Corpora,
# logs and failing inputs stay in build/fuzz. Run it from the root.
set -euo pipefail
seconds=$1 fuzzer=$PWD/build/sanitize/bin/stitchjit_fuzz
shift
(($# > 0)) || mapfile -t targets < <("$fuzzer")
# libFuzzer starts one process after another, which share the kernels that they compile.
export ASAN_OPTIONS=allocator_may_return_null=1 STITCHJIT_FUZZ_CACHE=$PWD/build/fuzz/kernels

# A model may ask for any amount of work, so only it and an export are let off for being slow.
# Leaks are sought as each process ends: a search after each input would take half the time.
run() {
  local folder=build/fuzz/$1 slow=0
  [[ $1 != onnx && $1 != export ]] || slow=1
  mkdir -p "$folder/corpus"
  rm -f "$folder"/{crash,leak,oom,timeout}-*
  export STITCHJIT_FUZZ_TARGET=$1
  STITCHJIT_FUZZ_SEEDS=$folder/corpus "$fuzzer" -help=1 >"$folder/log" 2>&1 || { cat "$folder/log" && false; }
  [[ $1 != onnx ]] || build/venv/bin/python tests/faults/onnx_seeds.py "$folder/corpus"
  "$fuzzer" -fork=1 -ignore_crashes=1 -max_total_time="$seconds" -timeout=20 -rss_limit_mb=4096 \
    -max_len=8192 -detect_leaks=0 -artifact_prefix="$folder/" "$folder/corpus" >"$folder/log" 2>&1 || true
  echo "$1: $(grep '^#' "$folder/log" | tail -n 1)"
  grep -q '^INFO: fuzzed for [0-9]* seconds' "$folder/log" || { echo "$1: it ended early" && false; }
  ! { compgen -G "$folder/[clo]*-*" || { ((!slow)) && compgen -G "$folder/timeout-*"; }; } >/dev/null ||
    { echo "$1: failing inputs are in $folder" && false; }
}

export -f run
export seconds fuzzer
# shellcheck disable=SC2016
printf '%s\n' "$@" "${targets[@]}" | xargs -n 1 -P "$(nproc)" bash -ec 'run "$0"'
