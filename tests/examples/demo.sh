#!/usr/bin/env bash
# Runs the demo as a user would: demo.sh (learns | bad_files) PROGRAM
set -euo pipefail
program=$2

learns() {
  local output
  output=$("$program" README.md LICENSE)
  echo "$output"
  awk -F': ' '
    $1 == "final loss" { learned = $2 < 1.8 }
    $1 == "later steps that waited for a compile" { settled = $2 <= 5 }
    END { exit !(learned && settled) }' <<<"$output"
}

refuses() {
  local message status=0
  message=$("$program" "$1" 2>&1) || status=$?
  echo "$message"
  [[ $status == 1 && $message == *"$2"* ]]
}

bad_files() {
  folder=$(mktemp -d)
  trap 'rm -r "$folder"' EXIT
  : >"$folder/empty"
  echo "Too few words." >"$folder/short"
  refuses "$folder/missing" "missing: No such file"
  refuses "$folder/empty" "empty: the file is empty"
  refuses "$folder/short" "too short: it has 15 bytes"
  refuses "$folder" "Is a directory"
}

case $1 in
  learns) learns ;;
  bad_files) bad_files ;;
  *) exit 2 ;;
esac
