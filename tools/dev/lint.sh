# shellcheck shell=bash
# The formatter and linters behind ./dev.

project_files() {
  git ls-files --cached --others --exclude-standard -- "$@" | while read -r file; do
    [[ ! -e $file ]] || echo "$file"
  done
}

c_files() { project_files '*.c' '*.cc' '*.cpp' '*.cu' '*.h' '*.hpp'; }

script_files() { project_files '*.ts' '*.mts' '*.cjs' '*.mjs'; }

prettier() {
  need_node
  script_files | xargs "$NODE_TOOLS/.bin/prettier" --print-width 100 --log-level warn "$@"
}

format_java() {
  local name=google-java-format version=1.28.0 jar
  jar=$PWD/build/tools/$name-$version-all-deps.jar
  need_java
  [[ -e $jar ]] || maven org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy \
    -Dartifact="com.google.googlejavaformat:$name:$version:jar:all-deps" -DoutputDirectory="${jar%/*}"
  project_files '*.java' | xargs java -jar "$jar" "$@"
}

# The commit that changes are counted from: STITCHJIT_LINT_BASE, else where this branch left its
# upstream, else the previous commit.
lint_base() {
  local base=${STITCHJIT_LINT_BASE:-$(git merge-base HEAD '@{upstream}' 2>/dev/null || true)}
  if [[ -z $base || $base == "$(git rev-parse HEAD)" ]]; then
    base=$(git rev-parse --quiet --verify HEAD~1 || git hash-object -t tree /dev/null)
  fi
  echo "$base"
}

# A header is linted through one source that includes it: its own if it has one.
source_of() {
  if [[ -e ${1%.h}.cc ]]; then echo "${1%.h}.cc"; else git grep -l -F "\"$1\"" -- '*.cc' | sed -n 1p || true; fi
}

changed_sources() {
  local file
  { git diff --name-only --diff-filter=d "$(lint_base)" && git ls-files --others --exclude-standard; } |
    while read -r file; do
      case $file in
        *.c | *.cc) echo "$file" ;;
        include/*) echo examples/fit_line.cc ;;
        *.h) source_of "$file" ;;
      esac
    done | sort -u
}

format() {
  need "${LINT_PACKAGES[@]}"
  need_python lint
  c_files | xargs clang-format -i
  "$VENV/bin/ruff" check --quiet --select I --fix
  "$VENV/bin/ruff" format --quiet
  format_java --replace
  prettier --write
}

# lint (changed | all)
lint() {
  need "${LINT_PACKAGES[@]}" "${GPU_PACKAGES[@]}" "${MPI_PACKAGES[@]}"
  need_python lint gpu
  c_files | xargs clang-format --dry-run --Werror
  project_files dev .ci/run bench/gpu/run '*.sh' | xargs shellcheck --external-sources
  "$VENV/bin/ruff" format --quiet --diff
  "$VENV/bin/ruff" check --quiet
  "$VENV/bin/mypy"
  format_java --dry-run --set-exit-if-changed
  prettier --check
  script_files | xargs "$NODE_TOOLS/.bin/eslint" --config bindings_node/eslint.config.mjs
  # This also configures, which writes the generated files that clang-tidy needs.
  compile_typescript
  if [[ $1 == all ]]; then project_files '*.c' '*.cc'; else changed_sources; fi |
    xargs --no-run-if-empty -n 1 -P "$(nproc)" clang-tidy -p build/dev --quiet
  echo "lint: clean"
}
