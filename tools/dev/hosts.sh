# shellcheck shell=bash
# The Java and Node packages behind ./dev.

NODE_TOOLS=$PWD/bindings_node/node_modules
DEV_NODE_MODULES=$PWD/build/dev/node_modules

need_java() {
  need "${BUILD_PACKAGES[@]}" "${TEST_PACKAGES[@]}"
  { command -v javac && command -v mvn; } >/dev/null || need "${JAVA_PACKAGES[@]}"
}

maven() { mvn --batch-mode --quiet -Dstyle.color=never --file bindings_java/pom.xml "$@"; }

# build_java [OTHER_TARGET...]: all that Maven needs.
build_java() {
  need_java
  build dev stitchjit_java "$@"
}

has_node() { node -e 'process.exit(Symbol.dispose ? 0 : 1)' 2>/dev/null; }

need_node() {
  need "${BUILD_PACKAGES[@]}" "${TEST_PACKAGES[@]}"
  { has_node && command -v npm >/dev/null; } || need "${NODE_PACKAGES[@]}"
  if ! has_node; then
    echo "dev: this needs Node 18.18, or 20.5 or later, on the path, but has $(node --version)" >&2
    exit 1
  fi
  if cmp --silent bindings_node/package-lock.json "$NODE_TOOLS/.complete"; then return; fi
  echo "dev: installing the npm packages" >&2
  npm ci --prefix bindings_node --ignore-scripts --no-audit --no-fund --loglevel error >&2
  cp bindings_node/package-lock.json "$NODE_TOOLS/.complete"
}

node_platform() { echo "linux-$(node -p process.arch)"; }

compile_typescript() {
  need_node
  configure dev
  install -D -m 644 -t bindings_node/src/generated build/dev/generated/node/*.ts
  rm -rf "$DEV_NODE_MODULES/stitchjit/lib"
  "$NODE_TOOLS/.bin/tsc" --project bindings_node --outDir "$DEV_NODE_MODULES/stitchjit/lib"
}

# build_node [OTHER_TARGET...]: the package, as dev_node finds it.
build_node() {
  local package=$DEV_NODE_MODULES/stitchjit
  compile_typescript
  build dev stitchjit_node "$@"
  cp bindings_node/package.json "$package"
  mkdir -p "$package/native"
  ln -sfn ../../../lib "$package/native/$(node_platform)"
}

dev_node() { NODE_PATH=$DEV_NODE_MODULES node "$@"; }
