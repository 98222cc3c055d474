# shellcheck shell=bash
# What ./dev package writes to dist/. Each carries the libraries that a system may lack.

# Its objects are the dev build's, through ccache.
write_wheel() {
  local folder=build/wheel
  rm -rf "$folder" dist/stitchjit-*.whl
  CC=${CC:-cc} CXX=${CXX:-c++} "$VENV/bin/pip" wheel --quiet --no-deps --wheel-dir "$folder" \
    --config-settings build-dir="$folder/build" .
  PATH=$VENV/bin:$PATH LD_LIBRARY_PATH=${CMAKE_PREFIX_PATH:+$CMAKE_PREFIX_PATH/lib} \
    auditwheel repair --wheel-dir dist "$folder"/*.whl 2>"$folder/repair.log" ||
    { cat "$folder/repair.log" >&2 && return 1; }
}

# write_c_tarball NAME
write_c_tarball() {
  local prefix=build/tarball/$1 library folder path
  rm -rf build/tarball
  cmake --install build/dev --strip --prefix "$prefix" >/dev/null
  library=$(find "$prefix" -type f -name 'libstitchjit.so.*')
  folder=$(dirname "$library")/stitchjit
  mkdir "$folder"
  ldd build/dev/lib/libstitchjit.so | awk '$1 ~ /^lib(absl|tbb|zstd)/ { print $3 }' | while read -r path; do
    cp "$path" "$folder"
  done
  # shellcheck disable=SC2016
  "$VENV/bin/patchelf" --force-rpath --set-rpath '$ORIGIN/stitchjit' "$library"
  tar -C build/tarball -czf "dist/$1.tar.gz" "$1"
}
