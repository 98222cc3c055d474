#!/usr/bin/env bash
# Fails if a folder includes one that it may not use, or if includes form a circle. Run it from the
# project's root.
set -euo pipefail

declare -A may_use=(
  [include]=""
  [ir]="absl"
  [devices]="ir absl oneapi"
  [capture]="ir devices absl"
  [optimizer]="ir absl"
  [jit]="ir devices optimizer absl llvm lld"
  [formats]="ir devices capture absl"
  [bindings_c]="ir devices capture optimizer jit formats absl"
  [bindings_python]=""
  [bindings_common]=""
  [bindings_java]="bindings_common"
  [bindings_node/native]="bindings_common"
  [examples]=""
  [tools]=""
)
known="ir|devices|capture|optimizer|jit|formats|bindings_c|bindings_common|absl|oneapi|llvm|lld"

status=0
for folder in "${!may_use[@]}"; do
  [[ -d $folder ]]
  while IFS= read -r line; do
    used=${line##*[\"<]}
    if [[ " $folder ${may_use[$folder]} " != *" ${used%/} "* ]]; then
      echo "${line%%:#*}: $folder/ may not include $used"
      status=1
    fi
  done < <(grep -rnoE "#include [\"<]($known)/" "$folder")
done

# Prints each include of one of our files as "includer included", without extensions, so that a
# header and its source count as one module.
includes() {
  grep -rE --include='*.h' --include='*.cc' '^#include "[a-z_]+/' "${!may_use[@]}" |
    sed -E 's/\.(h|cc):#include "/ /; s/\.[a-z]+".*//'
}

# Recording is mutually recursive: an op is recorded with its derivative, which is made of ops, and
# may cut the trace, which is a sync. So the inside of capture/ is exempt. tsort prints the
# members of each circle it finds.
exempt='s,capture/[^ ]*,capture/all,g'
includes | sed -E "$exempt" | tsort >/dev/null || status=1
includes | sed -E "$exempt; s,/[^/ ]*( |$),\1,g" | tsort >/dev/null || status=1
exit $status
