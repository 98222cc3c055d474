# shellcheck shell=bash
# The Python environment behind ./dev.

VENV=$PWD/build/venv
DEV_PACKAGE=$PWD/build/dev/python

# need_python GROUP...: installs those dependency groups of pyproject.toml into build/venv.
need_python() {
  local group stamp
  need "${BUILD_PACKAGES[@]}" "${TEST_PACKAGES[@]}" "${PYTHON_PACKAGES[@]}"
  if [[ ! -e $VENV/.complete ]]; then
    python3 -m venv --clear "$VENV"
    "$VENV/bin/pip" install --quiet "pip>=25.1" >&2
    touch "$VENV/.complete"
  fi
  for group in build "$@"; do
    stamp=$VENV/.group-$group
    if cmp --silent pyproject.toml "$stamp"; then continue; fi
    echo "dev: installing the Python packages for $group" >&2
    "$VENV/bin/pip" install --quiet --no-compile --group "$group" >&2
    cp pyproject.toml "$stamp"
  done
}

# Runs the environment's Python with the package that the dev preset builds. Packages are installed
# without bytecode, so it has to write what it needs.
dev_python() { PYTHONDONTWRITEBYTECODE='' PYTHONPATH=$DEV_PACKAGE "$VENV/bin/python" "$@"; }
