# shellcheck shell=bash disable=SC2034
# What ./dev needs, and how it gets it. Each entry is a Debian package, then the conda-forge
# packages that stand for it.

BUILD_PACKAGES=(
  "g++ gxx=12 gcc=12" "cmake cmake" "ninja-build ninja" "ccache ccache" "llvm-22-dev llvmdev=22.1"
  "libpolly-22-dev" "lld-22 lld=22.1" "liblld-22-dev" "libabsl-dev libabseil=20220623" "libtbb-dev tbb-devel"
  "nlohmann-json3-dev nlohmann_json" "zlib1g-dev zlib" "libzstd-dev zstd" "libxml2-dev libxml2-devel"
  "libprotozero-dev" "libxxhash-dev xxhash" "liblapack-dev liblapack" "libblas-dev libblas" "python3"
)
TEST_PACKAGES=(
  "libgmock-dev gmock" "libgtest-dev gtest" "libbenchmark-dev benchmark" "libopenblas-dev openblas"
  "pkg-config pkg-config"
)
GPU_PACKAGES=("pocl-opencl-icd pocl-cpu" "ocl-icd-opencl-dev ocl-icd clhpp" "xz-utils xz")
MPI_PACKAGES=("openmpi-bin openmpi" "libopenmpi-dev")
PYTHON_PACKAGES=("python3-dev python=3.12" "python3-venv pip" "graphviz graphviz")
JAVA_PACKAGES=("default-jdk-headless openjdk=17" "maven maven")
NODE_PACKAGES=("nodejs nodejs=20" "npm")
SANITIZER_PACKAGES=("clang-22 clangxx=22.1" "libclang-rt-22-dev compiler-rt=22.1")
LINT_PACKAGES=(
  "clang-format-22 clang-format=22.1" "clang-tidy-22 clang-tools=22.1" "shellcheck shellcheck" "git git"
)

# Debian's unversioned names of LLVM's tools.
PATH=/usr/lib/llvm-22/bin:$PATH

is_installed() { [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$1" 2>/dev/null) == installed ]]; }

# Debian 12 has LLVM 22 only among its security updates, which a bare system leaves out. If so, this
# prints the option that adds them, from the same mirror, to one command of apt.
security_option() {
  local folder=$PWD/build/apt sources mirror
  # shellcheck disable=SC2016
  sources=$(apt-get indextargets --no-release-info --format '$(RELEASE) $(REPO_URI)')
  mirror=$(awk '$1 == "bookworm" && $2 ~ /\/debian\/$/ { print $2; exit }' <<<"$sources")
  [[ -n $mirror && $sources != *-security* ]] || return 0
  rm -rf "$folder"
  mkdir -p "$folder"
  cp -r /etc/apt/sources.list.d/. "$folder"
  echo "deb ${mirror%/}-security bookworm-security main" >"$folder/security.list"
  echo "--option=Dir::Etc::SourceParts=$folder"
}

install_with_apt() {
  local root=() sources
  command -v apt-get >/dev/null || return 1
  if ((EUID != 0)); then
    command -v sudo >/dev/null || return 1
    root=(sudo)
  fi
  echo "dev: installing $*" >&2
  mapfile -t sources < <(security_option)
  "${root[@]}" apt-get "${sources[@]}" update -qq >&2 || true # One unreachable source need not stop the others.
  "${root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get "${sources[@]}" install -y -qq --no-install-recommends \
    -o Acquire::Retries=3 -o DPkg::Lock::Timeout=300 "$@" >/dev/null
}

# Installs everything into one environment under build/, and puts that first.
use_conda() {
  local prefix=$PWD/build/conda tool entry words specs=()
  if [[ ! -e $prefix/.complete ]]; then
    tool=$(command -v micromamba || command -v mamba || command -v conda) || return 1
    for entry in "${BUILD_PACKAGES[@]}" "${TEST_PACKAGES[@]}" "${GPU_PACKAGES[@]}" "${PYTHON_PACKAGES[@]}" \
      "${MPI_PACKAGES[@]}" "${JAVA_PACKAGES[@]}" "${NODE_PACKAGES[@]}" "${SANITIZER_PACKAGES[@]}" "${LINT_PACKAGES[@]}"; do
      read -ra words <<<"$entry"
      specs+=("${words[@]:1}")
    done
    echo "dev: installing from conda-forge into build/conda" >&2
    "$tool" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "${specs[@]}" >&2 || return 1
    touch "$prefix/.complete"
  fi
  export PATH=$prefix/bin:$PATH CMAKE_PREFIX_PATH=$prefix
}

need() {
  local entry missing=()
  for entry in "$@"; do
    is_installed "${entry%% *}" || missing+=("${entry%% *}")
  done
  if [[ ! -e build/conda/.complete ]]; then
    if ((${#missing[@]} == 0)) || install_with_apt "${missing[@]}"; then return; fi
  fi
  use_conda && return
  echo "dev: cannot install packages here. Install these, or their equivalents: ${missing[*]}" >&2
  echo "dev: then build with: cmake --preset dev && cmake --build --preset dev" >&2
  exit 1
}
