# shellcheck shell=bash
# Takes code from the manual's pages, as tests/manual.py does for Python's tests.

# blocks PAGE LANGUAGE [NUMBER]: all of them, or the one that is counted from 1.
blocks() {
  awk -v opening='```'"$2" -v number="${3:-0}" '
    $0 == "```" { wanted = 0 }
    wanted
    $0 == opening { wanted = ++count == number || !number }' "$1"
}

# keeps_promises FILE COMMAND...: the command prints just what the file's "Prints" comments say.
keeps_promises() {
  local promised printed
  promised=$(sed -nE 's,.*(//|#) (.* )?Prints ,,p' "$1")
  printed=$("${@:2}")
  [[ -n $promised && $printed == "$promised" ]] || { echo "$1 printed: $printed" && exit 1; }
}
