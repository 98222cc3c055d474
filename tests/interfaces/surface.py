"""Each language's public interface, as sorted lines, beside those that are pinned.

`python -m tests.interfaces.surface LANGUAGE` checks, and with `--pin` writes the file. A line of a
release may give way only to one that takes all the same programs.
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

from schema.generator.text import camel_case
from schema.ops import SCHEMA

from . import c_headers

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
BUILD = ROOT / "build/dev"
# Only the package makes these, so their constructors are not pinned.
MADE_BY_US = {"DType", "Program", "Size", "custom.CustomOp", "tensorflow.Function"}
# The names in Java and Node of the ops that those languages wrap by hand.
SPELT_OTHERWISE = {"index": "get", "index_update": "with"} | {
    f"scalar_{kind}": "scalar" for kind in ("bool", "i64", "u64", "f64", "c128")
}
# Users of Node cannot import a single module, so one that is split is still pinned as a whole.
NODE_PARTS = {
    "enumeration": "names",
    "generated/errors": "errors",
    "generated/names": "names",
    "indexing": "tensor",
    "values": "types",
}


def output(*command):
    return subprocess.check_output([str(word) for word in command], text=True)


def without_comments(text):
    return re.sub(r"/\*.*?\*/|//[^\n]*", "", text, flags=re.DOTALL)


def c():
    """Prototypes with their version nodes, and the compiler's word on constants and layouts."""
    nodes = _version_nodes()
    functions = c_headers.functions()
    if odd := sorted(nodes.keys() ^ functions.keys()):
        sys.exit(f"the headers and the library differ in: {', '.join(odd)}")
    yield from (f"{name}@{nodes[name]}: {c_headers.prototype(x)}" for name, x in functions.items())
    numbers = c_headers.constants()
    for name, fields, members in c_headers.structs():
        yield from (f"{name}: {member}" for member in members)
        numbers += [f"sizeof({name})", *(f"offsetof({name}, {field})" for field in fields)]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "probe.c").write_text(
            "#include <stddef.h>\n#include <stdio.h>\n#include <stitchjit/stitchjit.h>\n"
            "int main(void) {"
            + "".join(f'printf("{x} = %lld\\n", (long long){x});' for x in numbers)
            + "}"
        )
        output("cc", "-I", ROOT / "include", f"{folder}/probe.c", "-o", f"{folder}/probe")
        yield from output(f"{folder}/probe").splitlines()


def _version_nodes():
    """The version node of each function that the library exports."""
    symbols = output("nm", "--dynamic", "--defined-only", BUILD / "lib/libstitchjit.so").split()
    nodes = dict(symbol.split("@@") for symbol in symbols if symbol.startswith("sj_"))
    pinned = (HERE / "c.txt").read_text()
    last = (ROOT / "bindings_c/exports.map").read_text().rpartition("{")[0].split()[-1]
    if strays := [x for x, node in nodes.items() if node != last and f"\n{x}@" not in pinned]:
        sys.exit(f"add to the last node of bindings_c/exports.map: {', '.join(strays)}")
    return nodes


def python():
    import importlib

    modules = "custom distributed image nn onnx onnx.backend optim random tensorflow torch"
    for path in ["stitchjit", *(f"stitchjit.{name}" for name in modules.split())]:
        module = importlib.import_module(path)
        for name in getattr(module, "__all__", None) or filter(_is_public, vars(module)):
            value = getattr(module, name)
            if not inspect.ismodule(value) and not _is_numpys(name, value):
                yield from _described(f"{path}.{name}".removeprefix("stitchjit."), value)
    yield from (f"stats()[{key!r}]" for key in importlib.import_module("stitchjit").stats())


def _is_numpys(name, value):
    """Whether it is only forwarded, so that it comes and goes with NumPy's versions."""
    import numpy

    is_constant = name in ("e", "inf", "nan", "newaxis", "pi")
    is_theirs = getattr(numpy, name, object()) is value and not is_constant
    return is_theirs or type(value).__module__.startswith("stitchjit._forwarding")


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
    pinned = (HERE / "node.txt").read_text().splitlines()
    imported = re.findall(r'from "\./(.*?)"', (package / "lib/index.d.ts").read_text())
    for name in {"index", "generated/methods", *NODE_PARTS, *imported}:
        text = without_comments((package / f"lib/{name}.d.ts").read_text())
        if name == "enumeration":  # Its class is exported only to the other parts of `names`.
            text = text.replace("export ", "") + "export {};"
        for line in map(str.strip, text.splitlines()):
            if len(line) > 2 and not line.startswith(("import", "private")):
                yield f"{NODE_PARTS.get(name, name)}: {line}"
                if name == "generated/methods" and f"tensor: {line}" in pinned:
                    yield f"tensor: {line}"  # A method of Tensor counts wherever it is declared.


def missing_ops(language, lines):
    """The ops of the schema that Java or Node lacks, or has without all of their parameters."""
    text = "\n".join(lines)
    for op in SCHEMA.ops():
        name = SPELT_OTHERWISE.get(op.name, camel_case(op.name))
        if not op.generates("hosts"):
            is_whole = f" {name}(" in text
        elif language == "java":
            counts = [len(x.split(",")) if x else 0 for x in re.findall(rf" {name}\((.*)\)", text)]
            is_whole = len(op.parameters) - op.is_method in counts
        else:
            found = re.search(rf"declare function {name}_?\((.*?)\): ", text, re.DOTALL)
            names = set(re.findall(r"(\w+)\??:", found[1])) if found else set()
            is_whole = names >= {camel_case(p.name) for p in op.parameters}
        if not is_whole:
            yield op.name


def main(language, *options):
    lines = list({"c": c, "python": python, "java": java, "node": node}[language]())
    if language in ("java", "node") and (missing := list(missing_ops(language, lines))):
        sys.exit(f"{language} lacks all or part of: {', '.join(missing)}")
    lines = sorted(set(lines))
    path = HERE / f"{language}.txt"
    if options == ("--pin",):
        path.write_text("".join(f"{line}\n" for line in lines))
    changes = difflib.unified_diff(
        path.read_text().splitlines(), lines, "pinned", "now", n=0, lineterm=""
    )
    sys.exit("\n".join(changes) or None)


if __name__ == "__main__":
    main(*sys.argv[1:])
