"""Layout and spelling that the targets share."""

import textwrap
from collections.abc import Iterable

from ..model import Op, Parameter

WIDTH = 100
NOTICE = "Generated from schema/. Do not edit."


def camel_case(name: str) -> str:
    first, *others = name.split("_")
    return first + "".join(word.capitalize() for word in others)


def wrapped(text: str, width: int) -> list[str]:
    """The lines of some paragraphs, with an empty line between each two."""
    paragraphs = (" ".join(paragraph.split()) for paragraph in text.strip().split("\n\n"))
    filled = (textwrap.fill(paragraph, width, break_on_hyphens=False) for paragraph in paragraphs)
    return "\n\n".join(filled).splitlines()


def block_comment(text: str) -> str:
    first, *others = wrapped(text, WIDTH - len("/*  */"))
    return "\n".join([f"/* {first}", *(f" * {line}".rstrip() for line in others)]) + " */\n"


def line_comment(text: str) -> str:
    return "".join(f"// {line}".rstrip() + "\n" for line in wrapped(text, WIDTH - len("// ")))


def call(head: str, items: Iterable[str], tail: str) -> str:
    """`head(items)tail`, with the items packed into lines as clang-format would."""
    *others, last = items
    words = [f"{item}," for item in others] + [f"{last}){tail}"]
    lines, indent = [f"{head}("], len(head) + 1
    if indent + max(map(len, words)) > WIDTH:
        indent = len(head) - len(head.lstrip()) + 4
        lines.append(" " * indent)
    lines[-1] += words[0]
    for word in words[1:]:
        if len(lines[-1]) + 1 + len(word) <= WIDTH:
            lines[-1] += f" {word}"
        else:
            lines.append(" " * indent + word)
    return "\n".join(lines) + "\n"


def without_repeats(items: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(items))


def doc_for_hosts(op: Op) -> str:
    """On one line, with the quoted names in camel case."""
    parts = " ".join(op.doc.split()).split("`")
    return "`".join(camel_case(part) if i % 2 else part for i, part in enumerate(parts))


def literal(parameter: Parameter, none: str, named: str) -> str:
    """The default, as C++, Java and TypeScript write it, given the forms in which they differ."""
    if parameter.default is None:
        return none
    if parameter.kind.prefix:
        return named
    value = parameter.default
    return f'"{value}"' if isinstance(value, str) else repr(value).lower()
