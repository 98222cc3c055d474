#!/usr/bin/env bash
# Installs a build, moves it, and builds the small examples against it from outside the project.
set -euo pipefail
# shellcheck source=tests/examples/manual.sh
source tests/examples/manual.sh
build=$1 root=$PWD
folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT

cmake --install "$build" --prefix "$folder/first" >/dev/null
mv "$folder/first" "$folder/prefix"
cp examples/hello.c examples/fit_line.cc "$folder"
cd "$folder"

pc_file=$(find "$folder/prefix" -name stitchjit.pc)
read -ra flags < <(pkg-config --cflags --libs "$pc_file")
cc -std=c99 -pedantic-errors -Wall -Wextra -Werror hello.c "${flags[@]}" -o hello
[[ $(LD_LIBRARY_PATH=$(pkg-config --variable=libdir "$pc_file") ./hello) == "0.000 0.462 0.762 0.905" ]]

# The manual's commands, but for those that install.
ln -s "$root/examples" .
blocks "$root/docs/c-api.md" sh 2 >manual.sh
blocks "$root/docs/export.md" sh >>manual.sh
(
  export PKG_CONFIG_PATH=${pc_file%/*} LD_LIBRARY_PATH=${pc_file%/*/*}
  keeps_promises manual.sh bash -e manual.sh
  [[ $(./run_export 2>&1) == "usage: run_export"* ]]
)

cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.20)
project(consumer CXX)
find_package(stitchjit 0.1 REQUIRED)
add_executable(fit_line fit_line.cc)
target_compile_features(fit_line PRIVATE cxx_std_20)
target_compile_options(fit_line PRIVATE -Wall -Wextra -Werror)
target_link_libraries(fit_line PRIVATE stitchjit::stitchjit)
END
cmake -B build -G Ninja -DCMAKE_PREFIX_PATH="$folder/prefix" >/dev/null
cmake --build build
[[ $(build/fit_line) == "y = 3.00 x + 1.00" ]]
