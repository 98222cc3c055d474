#!/usr/bin/env bash
# check.sh (c | python | java | node) [--pin]: the language's interface is the pinned one, and its client
# of each release, which is never edited, still builds and prints what it did. Run it from the root.
set -euo pipefail
language=$1 root=$PWD build=$PWD/build/dev
python=$root/build/venv/bin/python
export PYTHONPATH=$build/python NODE_PATH=$build/node_modules STITCHJIT_CACHE_DIR=off STITCHJIT_DEVICE=cpu
"$python" -B -m tests.interfaces.surface "$@"

folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"
linking=(-Wall -Werror -I "$root/include" -L "$build/lib" "-Wl,-rpath,$build/lib" -lstitchjit -o client)

# expect RELEASE COMMAND...
expect() { "${@:2}" "$root/tests/export/format_1.sjx" "$1/checkpoint.safetensors" | diff "$1/output.txt" -; }

for release in "$root"/tests/interfaces/release_*; do
  case $language in
    c)
      cc -std=c99 "$release/client.c" "${linking[@]}"
      expect "$release" ./client
      c++ -std=c++20 "$release/client.cc" "${linking[@]}"
      expect "$release" ./client
      ;;
    python)
      expect "$release" "$python" "$release/client.py"
      "$python" "$root/tests/interfaces/pickles.py" "$release/objects.pickle"
      ;;
    java) expect "$release" java -cp "$build/java/classes" "-Dstitchjit.library.dir=$build/lib" "$release/Client.java" ;;
    node) expect "$release" node "$release/client.cjs" ;;
  esac
done
echo "$language: the interface holds"
