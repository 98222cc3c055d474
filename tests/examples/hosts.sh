#!/usr/bin/env bash
# hosts.sh (java | node) [PACKAGE MODEL_FOLDER]: runs a host's examples, and its page's code, in a new
# folder. Without a jar or tarball it uses the dev build, and leaves out the example that needs MiniLM.
set -euo pipefail
# shellcheck source=tests/examples/manual.sh
source tests/examples/manual.sh
host=$1 package=${2:-} model=${3:-} root=$PWD
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cp examples/"$host"/* "$folder"
cd "$folder"
export STITCHJIT_CACHE_DIR=off
unset NODE_PATH CLASSPATH

if [[ $host == java ]]; then
  options=(-cp "$root/build/dev/java/classes:." "-Dstitchjit.library.dir=$root/build/dev/lib")
  [[ -z $package ]] || options=(-cp "$package:.")
  page=Hello.java
  blocks "$root/docs/java.md" java >"$page"
  javac "${options[@]:0:2}" ./*.java
  run() { java -Duser.language=en "${options[@]}" "${1^}" "${@:2}"; }
  # One orange pixel.
  printf 'BM:\0\0\0\0\0\0\0\x36\0\0\0\x28\0\0\0\1\0\0\0\1\0\0\0\1\0\x18\0' >picture
  head -c 24 /dev/zero >>picture
  printf '\0\x80\xff\0' >>picture
else
  if [[ -z $package ]]; then
    ln -s "$root/build/dev/node_modules" .
  else
    echo '{}' >package.json
    npm install --no-audit --no-fund --offline --silent "$package"
  fi
  page=hello.mjs
  blocks "$root/docs/node.md" js >"$page"
  run() { node "$1".?js "${@:2}"; }
  printf 'P6 1 1 255\n\xff\x80\0' >picture
fi

# expect PATTERN EXAMPLE [ARGUMENT...]
expect() {
  local output
  output=$(run "${@:2}")
  [[ $output =~ $1 ]] || { echo "$host $2 printed: $output" && exit 1; }
}

keeps_promises "$page" run hello
expect 'accuracy: 9[6-9]' train
STITCHJIT_TIERS=fused expect '\[3, 224, 224\], kernels: [12].means: 2.25 0.21 -1.80' preprocess picture
if [[ -n $model ]]; then
  # What sentence-transformers' own model and tokenizer give.
  expect '^0.894 .*-0.025 ' embeddings "$model" "The new movie is awesome" "The new movie is so great" \
    "The cat sits outside"
fi
echo "$host: the examples work"
