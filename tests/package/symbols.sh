#!/usr/bin/env bash
# The library exports the functions that tests/interfaces pins, at their versions, and nothing else.
set -euo pipefail
library=$1

exported=$(nm --dynamic --defined-only "$library" | awk '$2 != "A" { print $3 }' | sort)
listed=$(awk -F '[@:]' '/@STITCHJIT_/ { print $1 "@@" $2 }' tests/interfaces/c.txt | sort)

diff <(echo "$listed") <(echo "$exported")
dynamic=$(readelf --dynamic "$library")
name=$(basename "$library")
[[ $dynamic == *"soname: [${name%%.*}.so.1]"* && $dynamic != *LLVM* ]]
