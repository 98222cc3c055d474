"""ops.ts, with a function for each op; methods.ts, which adds them to Tensor; and enumerations."""

import json

from ..constants import DTYPES, ERRORS
from ..kinds import Kind
from ..model import REQUIRED, Op, Parameter, Schema
from .text import NOTICE, camel_case, doc_for_hosts, literal

_TYPE_IMPORTS = """\
import type {{ DType, {enumerations} }} from "../names";
import type {{ Generator }} from "../random";
import type {{ Integer, Integers, Operand }} from "../types";
"""
_DTYPES = """\
import {{ Enumeration }} from "../enumeration";

export const dtypes = new Enumeration("dtype", 1, {names});
export type DType = (typeof dtypes.names)[number];
"""
_ERRORS = """\
const kinds = {{ [-1]: "disposed", {kinds} }} as const;
export type ErrorKind = (typeof kinds)[keyof typeof kinds];
/** @internal By the code of an sj_error. */
export const errorKinds: Record<number, ErrorKind> = kinds;
"""
_FUNCTIONS = """\
import {{ find }} from "../message";
import {{ checkArguments, checkOptions, dtypes, {enumerations} }} from "../names";
import {{ call, op, shortOp, type Tensor }} from "../tensor";
"""
_METHODS = """\
import {{ checkArguments }} from "../names";
import {{ addMethods, type Tensor }} from "../tensor";
import * as ops from "./ops";

declare module "../tensor" {{
  interface Tensor {{
{declarations}  }}
}}

addMethods({{
{definitions}}});
"""


def modules(schema: Schema) -> dict[str, str]:
    ops, kinds = list(schema.ops("hosts")), schema.enumerations()
    types = _TYPE_IMPORTS.format(enumerations=", ".join(kind.node for kind in kinds))
    imports = _FUNCTIONS.format(enumerations=", ".join(map(_table_name, kinds)))
    errors = (f'{code}: "{x}"' for code, x in enumerate(ERRORS, 1) if ERRORS[x][0])
    texts = {
        "errors": _ERRORS.format(kinds=", ".join(errors)),
        "names": _DTYPES.format(names=json.dumps(list(DTYPES))) + "".join(map(_names, kinds)),
        "ops": types + imports + "".join(map(_function, ops)),
        "methods": types + _methods([op for op in ops if op.is_method]),
    }
    return {f"node/{name}.ts": f"// {NOTICE}\n{text}" for name, text in texts.items()}


def _table_name(kind: Kind) -> str:
    return kind.from_node.partition(".")[0]


def _names(kind: Kind) -> str:
    table, names = _table_name(kind), json.dumps(list(kind.values))
    return (
        f'\nexport const {table} = new Enumeration("{kind.noun}", 0, {names});\n'
        f"/** {kind.doc} */\nexport type {kind.node} = (typeof {table}.names)[number];\n"
    )


def _methods(ops: list[Op]) -> str:
    declarations = definitions = ""
    for op in ops:
        name, declared, result = camel_case(op.name), _declarations(op)[1:], _result_type(op)
        names = [text.partition(":")[0].rstrip("?") for text in declared]
        declarations += f"    /** {doc_for_hosts(op)} */\n"
        declarations += f"    {name}({', '.join(declared)}): {result};\n"
        definitions += (
            f"  {name}({', '.join(['this: Tensor', *declared])}): {result} {{\n"
            f"    {_count_check(name, declared)}\n"
            f"    return ops.{name}({', '.join(['this', *names])});\n  }},\n"
        )
    return _METHODS.format(declarations=declarations, definitions=definitions)


def _function(op: Op) -> str:
    name, number, declared = camel_case(op.name), op.name.upper(), _declarations(op)
    lines = [_count_check(name, declared)]
    if options := [camel_case(p.name) for p in op.parameters if p.is_keyword]:
        check = f'checkOptions("{name}", options, {json.dumps(options)});'
        lines.append(f"if (options !== undefined) {check}")
    lines += _result(op, ", ".join([number, *map(_argument, op.c_parameters)]))
    body = "".join(f"  {line}\n" for line in lines)
    # Only an export may have a reserved word as its name.
    local = f"{name}_" if name == "var" else name
    return (
        f'\nconst {number} = find("{op.name}");\n/** {doc_for_hosts(op)} */\n'
        f"function {local}({', '.join(declared)}): {_result_type(op)} {{\n{body}}}\n"
        f"export {{ {local} as {name} }};\n"
    )


def _result_type(op: Op) -> str:
    if op.results is None or op.results.is_bare_list:
        return "Tensor[]" if op.results else "Tensor"
    fields = (f"{camel_case(x)}: {y}" for x, y in op.results.types("Tensor", "Tensor[]").items())
    return f"{{ {'; '.join(fields)} }}"


def _result(op: Op, request: str) -> list[str]:
    """The statements that make the request, and return its result."""
    if op.results is None:
        return [f"return {'shortOp' if len(op.parameters) <= 2 else 'op'}({request});"]
    if op.results.is_bare_list:
        return [f"return call({request}) as Tensor[];"]
    count = len(op.results.singles)
    values = [f"found.slice(0, -{count})"] if op.results.list_length else []
    values += [f"found.at({i - count}) as Tensor" for i in range(count)]
    fields = (f"{camel_case(x)}: {y}" for x, y in zip(op.results.fields, values, strict=True))
    return [f"const found = call({request}) as Tensor[];", f"return {{ {', '.join(fields)} }};"]


def _count_check(name: str, declared: list[str]) -> str:
    least, most = sum("?" not in text.partition(":")[0] for text in declared), len(declared)
    names = ", ".join(text.partition(":")[0] for text in declared)
    is_wrong = f"arguments.length < {least} || arguments.length > {most}"
    return f'if ({is_wrong}) checkArguments("{name}", "{names}", {most}, arguments);'


def _declarations(op: Op) -> list[str]:
    declared = [_declaration(p) for p in op.parameters if not p.is_keyword]
    if [p.kind.node for p in op.parameters] == ["Tensor", "Operand"]:
        declared[0] = declared[0].replace("Tensor", "Operand")
    options = "; ".join(_declaration(p) for p in op.parameters if p.is_keyword)
    return [*declared, f"options?: {{ {options} }}"] if options else declared


def _declaration(p: Parameter) -> str:
    mark = "" if p.default is REQUIRED else "?"
    return f"{camel_case(p.name)}{mark}: {p.kind.node}{' | null' if p.is_optional else ''}"


def _argument(p: Parameter) -> str:
    value = f"options?.{camel_case(p.name)}" if p.is_keyword else camel_case(p.name)
    if p.default is not REQUIRED and (default := literal(p, p.kind.node_none, f'"{p.default}"')):
        value += f" ?? {default}"
    return p.kind.from_node.format(name=value)
