# shellcheck shell=bash
# What ./dev package writes to dist/. Each carries the libraries that a system may lack.

# copy_libraries_of FILE FOLDER
copy_libraries_of() {
  ldd "$1" | awk '$1 ~ /^lib(stitchjit|absl|tbb|zstd)/ { print $3 }' | xargs cp --target-directory "$2"
}

# copy_module FILE FOLDER: with its libraries, which it then finds beside it.
copy_module() {
  local own=("$2/${1##*/}" "$2/libstitchjit.so.1")
  mkdir -p "$2"
  cp "$1" "$2"
  copy_libraries_of "$1" "$2"
  strip "${own[@]}"
  # shellcheck disable=SC2016
  "$VENV/bin/patchelf" --force-rpath --set-rpath '$ORIGIN' "${own[@]}"
}

# copy_licences FOLDER: ours, and the notices of the libraries that are built in or carried.
copy_licences() {
  local entry notice
  install -D -m 644 -t "$1" LICENSE
  for entry in "${BUILD_PACKAGES[@]}"; do
    notice=/usr/share/doc/${entry%% *}/copyright
    [[ $entry != l*-dev* || ! -e $notice ]] || cp "$notice" "$1/${entry%%-dev*}.txt"
  done
}

# Its objects are the dev build's, through ccache. The MPI plug-in uses the machine's own MPI.
write_wheel() {
  local folder=build/wheel
  rm -rf "$folder" dist/stitchjit-*.whl
  copy_licences "$folder/licenses"
  cp "$VENV"/lib/python3*/site-packages/nanobind-*.dist-info/licenses/LICENSE "$folder/licenses/nanobind.txt"
  CC=${CC:-cc} CXX=${CXX:-c++} "$VENV/bin/pip" wheel --quiet --no-deps --wheel-dir "$folder" \
    --config-settings build-dir="$folder/build" --config-settings "cmake.define.STITCHJIT_NOTICES=$PWD/$folder/licenses" .
  PATH=$VENV/bin:$PATH LD_LIBRARY_PATH=${CMAKE_PREFIX_PATH:+$CMAKE_PREFIX_PATH/lib} \
    auditwheel repair --exclude 'libmpi.so.*' --wheel-dir dist "$folder"/*.whl 2>"$folder/repair.log" ||
    { cat "$folder/repair.log" >&2 && return 1; }
}

write_jar() {
  local output=$PWD/build/jar folder names
  folder=$output/resources/dev/stitchjit/native/linux-$(uname -m)
  build_java
  rm -rf "$output" dist/stitchjit-*.jar
  copy_module build/dev/lib/libstitchjit_java.so "$folder"
  names=$(ls "$folder")
  echo "$names" >"$folder/index"
  copy_licences "$output/resources/META-INF/licenses"
  maven -Djava.output="$output" -Dmaven.test.skip package javadoc:jar
  cp "$output"/*.jar dist
}

write_npm_tarball() {
  local folder=build/npm
  build_node
  rm -rf "$folder" dist/stitchjit-*.tgz
  copy_module build/dev/lib/stitchjit.node "$folder/native/$(node_platform)"
  cp -r "$DEV_NODE_MODULES"/stitchjit/{lib,package.json} "$folder"
  copy_licences "$folder/licenses"
  cp "$NODE_TOOLS/node-addon-api/LICENSE.md" "$folder/licenses/node-addon-api.txt"
  sed -E 's/\[([^]]*)\]\([^)]*\)/\1/g' docs/node.md >"$folder/README.md" # Without its links.
  (cd "$folder" && npm pkg delete devDependencies && npm pkg set "cpu[0]=$(node -p process.arch)" &&
    npm pack --silent --pack-destination ../../dist >/dev/null)
}

# write_c_tarball NAME
write_c_tarball() {
  local prefix=build/tarball/$1 library folder
  rm -rf build/tarball
  cmake --install build/dev --strip --prefix "$prefix" >/dev/null
  library=$(find "$prefix" -type f -name 'libstitchjit.so.*')
  folder=$(dirname "$library")/stitchjit
  mkdir "$folder"
  copy_libraries_of build/dev/lib/libstitchjit.so "$folder"
  # shellcheck disable=SC2016
  find "${library%/*}" -maxdepth 1 -type f -name 'libstitchjit*.so.*' \
    -exec "$VENV/bin/patchelf" --force-rpath --set-rpath '$ORIGIN/stitchjit' {} +
  copy_licences "$prefix/share/doc/stitchjit"
  tar -C build/tarball -czf "dist/$1.tar.gz" "$1"
}

gpu_bundle() {
  local name=stitchjit-gpu-bundle most=55000000 folder archive
  folder=build/$name
  archive=dist/$name.tar.xz
  need "${GPU_PACKAGES[@]}"
  need_python package
  build dev stitchjit_cli stitchjit_conformance stitchjit_gpu_bench
  rm -rf "$folder"
  mkdir -p dist "$folder"/{bin,lib}
  cp bench/gpu/{run,compare.py} "$folder"
  copy_licences "$folder/licenses"
  cp build/dev/bin/stitchjit{,_conformance,_gpu_bench} "$folder/bin"
  copy_libraries_of build/dev/bin/stitchjit_conformance "$folder/lib"
  strip "$folder"/bin/* "$folder"/lib/libstitchjit.so.1
  # shellcheck disable=SC2016
  "$VENV/bin/patchelf" --force-rpath --set-rpath '$ORIGIN/../lib' "$folder"/bin/* "$folder"/lib/libstitchjit.so.1
  XZ_OPT=-T0 tar -C build -cJf "$archive" "$name"
  if (($(stat -c %s "$archive") > most)); then
    echo "dev: $archive has more than $most bytes" >&2
    return 1
  fi
  ls -l "$archive"
}

package() {
  local name
  name=stitchjit-$(sed -n 's/^project(stitchjit VERSION \([0-9.]*\).*/\1/p' CMakeLists.txt)-linux-$(uname -m)
  need "${MPI_PACKAGES[@]}"
  need_python package
  build dev stitchjit stitchjit_mpi stitchjit_runtime stitchjit_cli stitchjit_python
  mkdir -p dist
  write_wheel
  write_jar
  write_npm_tarball
  write_c_tarball "$name"
  ls dist/*
}
