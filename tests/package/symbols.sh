#!/usr/bin/env bash
# The library exports what the version script lists, and nothing else. tests/interfaces compares
# that list with the headers.
set -euo pipefail
library=$1

exported=$(nm --dynamic --defined-only "$library" | awk '$2 != "A" { print $3 }' | sort)
listed=$(awk '/^STITCHJIT/ { node = $1 } /sj_/ { sub(";", "", $1); print $1 "@@" node }' \
  bindings_c/exports.map | sort)

diff <(echo "$listed") <(echo "$exported")
dynamic=$(readelf --dynamic "$library")
name=$(basename "$library")
[[ $dynamic == *"soname: [${name%%.*}.so.1]"* && $dynamic != *LLVM* ]]
