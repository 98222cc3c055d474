"""What the C headers declare, as Clang parses them."""

import functools
import subprocess
from collections.abc import Iterator
from pathlib import Path

from clang.cindex import Cursor, CursorKind, Index, TranslationUnit

INCLUDE = Path(__file__).parents[2] / "include"


@functools.cache
def _unit() -> TranslationUnit:
    builtins = subprocess.check_output(["cc", "-print-file-name=include"], text=True).strip()
    unit = Index.create().parse(
        str(INCLUDE / "stitchjit/stitchjit.h"),
        ["-std=c99", "-ffreestanding", f"-I{INCLUDE}", f"-isystem{builtins}"],
        options=TranslationUnit.PARSE_DETAILED_PROCESSING_RECORD,
    )
    if errors := [str(diagnostic) for diagnostic in unit.diagnostics]:
        raise SyntaxError("\n".join(errors))
    return unit


def _declared(kind: CursorKind) -> Iterator[Cursor]:
    for cursor in _unit().cursor.get_children():
        file = cursor.location.file
        if cursor.kind == kind and file and Path(file.name).is_relative_to(INCLUDE):
            yield cursor


def _source(cursor: Cursor, without: list[Cursor]) -> str:
    """Its text on one line, but for the names of some declarations in it."""
    text = bytearray(Path(cursor.location.file.name).read_bytes())
    for part in without:
        text[part.location.offset : part.extent.end.offset] = b"\0" * len(part.spelling)
    words = text[cursor.extent.start.offset : cursor.extent.end.offset].decode().split()
    return " ".join(words).replace(" \0", "").replace("\0", "")


def functions() -> dict[str, Cursor]:
    return {cursor.spelling: cursor for cursor in _declared(CursorKind.FUNCTION_DECL)}


def prototype(function: Cursor) -> str:
    """Without the names of its parameters, but for those that point to functions."""
    named = [
        x
        for x in function.walk_preorder()
        if x.kind == CursorKind.PARM_DECL
        and x.location.offset + len(x.spelling) == x.extent.end.offset
    ]
    return _source(function, named).removeprefix("SJ_API ")


def constants() -> list[str]:
    """The enumerators, and the macros that stand for numbers which do not change."""
    macros = [cursor.spelling for cursor in _declared(CursorKind.MACRO_DEFINITION)]
    names = [x.spelling for enum in _declared(CursorKind.ENUM_DECL) for x in enum.get_children()]
    unpinned = ("STITCHJIT_", "SJ_API", "SJ_VERSION")
    return names + [name for name in macros if not name.startswith(unpinned)]


def structs() -> Iterator[tuple[str, list[str], list[str]]]:
    """The name of each struct or union, the names of its fields, and their declarations."""
    for kind in (CursorKind.STRUCT_DECL, CursorKind.UNION_DECL):
        for struct in _declared(kind):
            if struct.is_definition():
                fields = list(struct.type.get_fields())
                # In `int64_t start, stop`, the text of the last field has the whole declaration.
                last = {field.extent.start.offset: field for field in fields}
                members = [_source(field, []) for field in last.values()]
                yield struct.spelling, [field.spelling for field in fields], members
