"""python -m bindings_common.generator FOLDER"""

import sys
from pathlib import Path

from . import headers, java, node, table


def main() -> None:
    functions = headers.recording_functions()
    try:
        known = table.read(functions, table.full_text())
    except ValueError as error:
        sys.exit(str(error))
    bound = [*(op.c_name for op in known.ops), *known.by_hand]
    files = {
        "bindings_common/ops.inc": "".join(
            f'STITCHJIT_OP({name}, "{" ".join(functions[name])}")\n' for name in bound
        ),
        "java/dev/stitchjit/Ops.java": java.source(known.ops),
        "node/methods.ts": node.methods(known.ops),
        "node/ops.ts": node.functions(known.ops),
    }
    for name, text in files.items():
        path = Path(sys.argv[1], name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


main()
