"""Each language's public interface, as sorted lines, beside those that are pinned.

`surface.py LANGUAGE` checks, and `surface.py LANGUAGE --pin` writes the file. A line of a release
may give way only to one that takes all the same programs.
"""

import difflib
import dis
import inspect
import itertools
import re
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
BUILD = ROOT / "build/dev"
# Only the package makes these, so their constructors are not pinned.
MADE_BY_US = {"DType", "Program", "Size", "custom.CustomOp", "tensorflow.Function"}


def output(*command):
    return subprocess.check_output([str(word) for word in command], text=True)


def without_comments(text):
    return re.sub(r"/\*.*?\*/|//[^\n]*", "", text, flags=re.DOTALL)


def c():
    """Prototypes with their version nodes, and the compiler's word on constants and layouts."""
    text = without_comments("".join(map(Path.read_text, ROOT.glob("include/stitchjit/*.h"))))
    script = (ROOT / "bindings_c/exports.map").read_text()
    nodes = re.findall(r"^(\S+) \{(.*?)^\}", script, re.DOTALL | re.MULTILINE)
    for prototype, name in re.findall(r"^SJ_API ([^;(]*?(sj_\w+)\([^;]*);", text, re.MULTILINE):
        (node,) = [node for node, names in nodes if f" {name};" in names]
        yield f"{name}@{node}: " + re.sub(r" \w+(?=[,)])", "", " ".join(prototype.split()))
    constants = re.findall(r"\b(SJ_\w+) =|#define (SJ_(?!API|VERSION)\w+)", text)
    numbers = [a or b for a, b in constants]
    for body, name in re.findall(r"typedef (?:struct|union) \w+ \{(.*?)\} (\w+);", text, re.DOTALL):
        numbers.append(f"sizeof({name})")
        for member in (" ".join(member.split()) for member in body.split(";")[:-1]):
            yield f"{name}: {member}"
            fields = re.findall(r"\(\*(\w+)\)", member) or re.findall(r"(\w+)(?:,|$)", member)
            numbers += [f"offsetof({name}, {field})" for field in fields]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "probe.c").write_text(
            "#include <stddef.h>\n#include <stdio.h>\n#include <stitchjit/stitchjit.h>\n"
            "int main(void) {"
            + "".join(f'printf("{x} = %lld\\n", (long long){x});' for x in numbers)
            + "}"
        )
        output("cc", "-I", ROOT / "include", f"{folder}/probe.c", "-o", f"{folder}/probe")
        yield from output(f"{folder}/probe").splitlines()


def python():
    import importlib

    modules = "custom distributed image nn onnx onnx.backend optim random tensorflow torch"
    for path in ["stitchjit", *(f"stitchjit.{name}" for name in modules.split())]:
        module = importlib.import_module(path)
        for name in getattr(module, "__all__", None) or filter(_is_public, vars(module)):
            value = getattr(module, name)
            if not inspect.ismodule(value):
                yield from _described(f"{path}.{name}".removeprefix("stitchjit."), value)
    yield from (f"stats()[{key!r}]" for key in importlib.import_module("stitchjit").stats())


def _is_public(name):
    return not name.startswith("_")


def _described(path, value):
    is_ours = (getattr(value, "__module__", None) or "").startswith("stitchjit")
    try:
        is_called = is_ours and path not in MADE_BY_US
        parameters = inspect.signature(value).parameters.values() if is_called else None
        bare = inspect.Signature([x.replace(annotation=x.empty) for x in parameters])
        yield path + re.sub(r"<[^<>]*>", "...", str(bare))
    except (TypeError, ValueError):
        yield path
    if inspect.isclass(value) and is_ours:
        for name in filter(_is_public, vars(value)):
            yield from _described(f"{path}.{name}", getattr(value, name))
        yield from (f"{path}.{name}" for name in _protocols(value) | _attributes(value))


def _protocols(cls):
    """Its operators, and the other special methods that it adds to its built-in base."""
    base = next(base for base in cls.__mro__ if base.__module__ == "builtins")
    special = {name for name in dir(cls) if re.fullmatch(r"__\w+__", name)} - set(dir(base))
    return {name for name in special if inspect.isroutine(getattr(cls, name, None))}


def _attributes(cls):
    """The public names that its methods assign on `self`."""
    methods = (method for _, method in inspect.getmembers(cls, inspect.isfunction))
    return {
        step.argval
        for method in methods
        for target, step in itertools.pairwise(dis.get_instructions(method))
        if step.opname == "STORE_ATTR" and "self" in str(target.argval) and _is_public(step.argval)
    }


def java():
    text = output("javap", "-protected", *BUILD.glob("java/classes/dev/stitchjit/*.class"))
    text = re.sub(r"\b(java\.([a-z]\w*\.)+|dev\.stitchjit\.)", "", text)
    for heading, name, body in re.findall(
        r"^(.*(?:class|interface) ([\w$]+).*) \{\n((?:  .*\n)*)", text, re.M
    ):
        if heading.startswith("public"):
            yield heading
            yield from (f"{name}: {line.strip()}" for line in body.splitlines())


def node():
    """The names that the module has, and every declaration that its index leads to."""
    package = BUILD / "node_modules/stitchjit"
    yield from output(
        "node", "-p", "Object.keys(require(process.argv[1])).join('\\n')", package
    ).split()
    index = package / "lib/index.d.ts"
    for name in {"index", "generated/methods", *re.findall(r'from "\./(.*?)"', index.read_text())}:
        path = package / f"lib/{name}.d.ts"
        lines = (line.strip() for line in without_comments(path.read_text()).splitlines())
        yield from (
            f"{name}: {x}" for x in lines if len(x) > 2 and not x.startswith(("import", "private"))
        )


def main(language, *options):
    lines = sorted(set({"c": c, "python": python, "java": java, "node": node}[language]()))
    path = HERE / f"{language}.txt"
    if options == ("--pin",):
        path.write_text("".join(f"{line}\n" for line in lines))
    changes = difflib.unified_diff(
        path.read_text().splitlines(), lines, "pinned", "now", n=0, lineterm=""
    )
    sys.exit("\n".join(changes) or None)


if __name__ == "__main__":
    main(*sys.argv[1:])
