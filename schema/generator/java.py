"""Java's generated classes. Java has no defaults or unions, so an op has overloads."""

import html
import itertools
from collections.abc import Iterator

from ..constants import COUNTERS, DTYPES, ERRORS, SETTINGS
from ..kinds import Kind
from ..model import REQUIRED, Op, Parameter, Results, Schema
from .text import NOTICE, camel_case, doc_for_hosts, literal

_START = f"// {NOTICE}\npackage dev.stitchjit;\n\n"

_OPS = """\
import java.util.List;

/**
 * The ops of a {{@link Tensor}}. Each records its work, and returns a new tensor at once.
 *
 * <p>Names and meanings are the array API standard's, and NumPy's where it is silent. Operands
 * broadcast, a number adopts the dtype of the tensor that it meets, and a negative axis counts from
 * the end.
 */
public abstract sealed class Ops extends Resource permits Tensor {{
{numbers}

  Ops(ThreadState thread, long handle) {{
    super(thread, handle);
  }}
{members}}}
"""

_DTYPE = """\
/** The type of a tensor's elements. */
public enum DType {{
{values};

  private static final DType[] ALL = values();
  private final int byteSize;

  DType(int byteSize) {{ this.byteSize = byteSize; }}

  /** The size of one element. */
  public int byteSize() {{ return byteSize; }}

  /** Its name in NumPy, such as {{@code float32}}. */
  @Override
  public String toString() {{ return name().toLowerCase(java.util.Locale.ROOT); }}

  int code() {{ return ordinal() + 1; }}
  static DType of(Object code) {{ return ALL[((Long) code).intValue() - 1]; }}
  boolean isInteger() {{ return compareTo(INT8) >= 0 && compareTo(UINT64) <= 0; }}
  boolean isComplex() {{ return compareTo(COMPLEX64) >= 0; }}
}}
"""

_STATS = """\
/** Counters of the whole process, at one moment. Work that is still queued has not counted yet. */
public final class Stats {{
  private final java.util.List<Long> counts;

  Stats(java.util.List<Long> counts) {{ this.counts = counts; }}
{getters}
  @Override
  public String toString() {{
    return "%d ops recorded, %d kernels launched, %d compiled, %d bytes live"
        .formatted(opsRecorded(), kernelsLaunched(), kernelsCompiled(), bytesLive());
  }}
}}
"""

_SETTINGS = """\
/**
 * Settings for {{@link StitchJit#configure}}. Each overrides the {{@code STITCHJIT_}} environment
 * variable of the same name.
 */
public final class Settings {{
  /** None is set. */
  public Settings() {{}}
{members}
  void apply() {{ Message.to("configure"){puts}.values(); }}
}}
"""

_EXCEPTION = """\
/** What a call throws. Its class gives the kind, and its message names the op and the cause. */
public abstract class StitchJitException extends RuntimeException {{
  private static final long serialVersionUID = 1;

  private StitchJitException(String message) {{ super(message); }}

  static StitchJitException of(long code, String message, long errno) {{
    StitchJitException failure = switch ((int) code) {{
{cases}      default -> new Internal(message);
    }};
    if (failure instanceof Io io) io.errno = (int) errno;
    return failure;
  }}
{subclasses}}}
"""

_SUBCLASS = """
  {doc}
  public static final class {name} extends StitchJitException {{
    private static final long serialVersionUID = 1;

    {name}(String message) {{ super(message); }}
{members}  }}
"""

_ERRNO = """
    /** See {@link #errno()}. */
    private int errno;

    /** The operating system's code, or 0. */
    public int errno() { return errno; }
"""


def classes(schema: Schema) -> dict[str, str]:
    ops = [op for op in schema.ops("hosts") if op.generates("java")]
    records = {op.results.name: op.results for op in ops if op.results and op.results.singles}
    sources = {kind.java[0]: _enumeration(kind) for kind in schema.enumerations()}
    sources |= {"DType": _dtypes(), "Settings": _settings(), "Stats": _stats()}
    sources["StitchJitException"] = _exceptions()
    members = [*map(_record, records.values()), *(x for op in ops for x in _overloads(op))]
    sources["Ops"] = _OPS.format(numbers="\n".join(map(_number, ops)), members="".join(members))
    return {f"java/dev/stitchjit/{name}.java": _START + text for name, text in sources.items()}


def _javadoc(text: str) -> str:
    parts = html.escape(text, quote=False).split("`")
    return f"/** {''.join(f'<code>{x}</code>' if i % 2 else x for i, x in enumerate(parts))} */"


def _dtypes() -> str:
    values = (f"  {_javadoc(doc)}\n  {x.upper()}({size})" for x, (size, doc) in DTYPES.items())
    return _DTYPE.format(values=",\n".join(values))


def _settings() -> str:
    members = puts = ""
    for name, (_, given, doc) in ((camel_case(x), row) for x, row in SETTINGS.items() if row[1]):
        # A boolean is sent as SJ_ON or SJ_OFF, so that 0 can mean that it is not set.
        stored, value = ("int", "value ? 1 : 2") if given == "boolean" else (given, "value")
        members += f"\n  private {stored} {name};\n\n  {_javadoc(doc)}\n"
        members += f"  public Settings {name}({given} value) {{ {name} = {value}; return this; }}\n"
        puts += f".put({name})"
    return _SETTINGS.format(members=members, puts=puts)


def _stats() -> str:
    getters = (
        f"\n  {_javadoc(doc)}\n  public long {camel_case(name)}() {{ return counts.get({i}); }}\n"
        for i, (name, doc) in enumerate(COUNTERS.items())
    )
    return _STATS.format(getters="".join(getters))


def _exceptions() -> str:
    errors = {-1: ("Closed", "A tensor or another resource was used after it was closed.")}
    errors |= {code: error for code, error in enumerate(ERRORS.values(), 1) if error[0]}
    cases = (f"      case {code} -> new {name}(message);\n" for code, (name, _) in errors.items())
    subclasses = (
        _SUBCLASS.format(doc=_javadoc(doc), name=name, members=_ERRNO if name == "Io" else "")
        for name, doc in errors.values()
    )
    return _EXCEPTION.format(cases="".join(cases), subclasses="".join(subclasses))


def _enumeration(kind: Kind) -> str:
    values = "".join(f"  {_javadoc(doc)}\n  {name.upper()},\n" for name, doc in kind.values.items())
    return f"{_javadoc(kind.doc)}\npublic enum {kind.java[0]} {{\n{values}}}\n"


def _number(op: Op) -> str:
    return f'  private static final int {op.name.upper()} = Native.function("{op.name}");'


def _record(results: Results) -> str:
    types = results.types("Tensor", "List<Tensor>")
    fields = ", ".join(f"{java_type} {camel_case(name)}" for name, java_type in types.items())
    return f"\n  {_javadoc(results.doc)}\n  public record {results.name}({fields}) {{}}\n"


def _overloads(op: Op) -> Iterator[str]:
    declared = op.parameters[op.is_method :]
    required = sum(p.default is REQUIRED for p in declared)
    for count in range(required, len(declared) + 1):
        taken = declared[:count]
        for types in itertools.product(*(p.kind.java for p in taken)):
            yield _method(op, dict(zip(taken, types, strict=True)))


def _method(op: Op, types: dict[Parameter, str]) -> str:
    names = {p: camel_case(p.name) for p in types}
    sides = [p for p in op.parameters if p.name in ("before", "after")]
    # A caller sees no names, and takes one list of padding to be for both sides.
    pads_both = [side in types for side in sides] == [True, False]
    if pads_both:
        names |= dict.fromkeys(sides, "padding")
    declarations = [f"{java_type} {names[p]}" for p, java_type in types.items()]
    # Among other integers, a list without braces would be hard to read.
    if sum("long" in x for x in types.values()) == 1 and declarations[-1].startswith("long[]"):
        declarations[-1] = declarations[-1].replace("[]", "...")
    values = {p: names.get(p) or _default(p) for p in op.parameters[op.is_method :]}
    puts = "".join(_put(p, values.get(p, "this")) for p in op.c_parameters)
    left_out = [
        f"`{camel_case(p.name)}` is `{value}`"
        for p, value in values.items()
        if p not in types and p.default is not None
    ]
    note = f" Here {', and '.join(left_out)}." if left_out else ""
    note += " The padding goes both before and after." if pads_both else ""
    result, body = _result(op, f"Message.to({op.name.upper()}){puts}")
    modifier = "final" if op.is_method else "static"
    return f"""
  {_javadoc(doc_for_hosts(op) + note)}
  public {modifier} {result} {camel_case(op.name)}({", ".join(declarations)}) {{
    {body}
  }}
"""


def _result(op: Op, message: str) -> tuple[str, str]:
    """The method's type, and its body."""
    if op.results is None:
        return "Tensor", f"return {message}.tensor();"
    if op.results.is_bare_list:
        return "List<Tensor>", f"return {message}.values(Tensor.class);"
    count = len(op.results.singles)
    fields = [f"all.subList(0, all.size() - {count})"] if op.results.list_length else []
    fields += [f"all.get(all.size() - {count - i})" for i in range(count)]
    return op.results.name, (
        f"List<Tensor> all = {message}.values(Tensor.class);\n"
        f"    return new {op.results.name}({', '.join(fields)});"
    )


def _put(p: Parameter, value: str) -> str:
    return f".put({p.kind.from_java.format(name=value)})" if value else ".putNone()"


def _default(p: Parameter) -> str:
    """The default as a Java expression, or an empty string if the request should send none."""
    return literal(p, p.kind.java_none, f"{p.kind.java[0]}.{str(p.default).upper()}")
