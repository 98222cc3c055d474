"""`python -m schema.generator [FOLDER]` writes the committed files, or the others into a folder.

A file that is current is left alone, so that nothing is rebuilt for it.
"""

import sys
from pathlib import Path

from ..ops import SCHEMA
from . import ROOT, build_files, committed_files


def write(folder: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        path = folder / name
        if not path.exists() or path.read_text() != text:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)


if len(sys.argv) > 1:
    folder, files = Path(sys.argv[1]), build_files(SCHEMA)
    write(folder, files)
    # Maven compiles every file that it finds, so the class of a removed enumeration must go.
    for stale in set(folder.rglob("*.java")) - {folder / name for name in files}:
        stale.unlink()
else:
    write(ROOT, committed_files(SCHEMA))
