"""The schema, and what follows from it. tests/interfaces looks for each op in Java and Node."""

import fnmatch
import functools
import inspect
import sys
from typing import Annotated, NamedTuple

import pytest
from schema.generator import ROOT, build_files, c, committed_files
from schema.kinds import Axis, Integer, Integers, Real, Tensor, Tensors
from schema.model import Family, OnePer, Schema
from schema.ops import SCHEMA
from tests.interfaces import c_headers
from tests.manual import blocks

import stitchjit as sj
from stitchjit import _core, _elementwise

OPS = [pytest.param(x, op, id=op.name) for x in SCHEMA.families for op in x.ops]
# These take a scope, but also memory, code, a file or other ranks.
NOT_OPS = {
    "all_gather", "all_reduce", "average_gradients", "broadcast", "custom_call", "custom_gradient",
    "npy_load", "program_run", "reduce_scatter", "safetensors_load", "tensor_borrow",
    "tensor_borrow_dlpack", "tensor_from_dlpack", "tensor_from_host", "tensor_from_host_strided",
    "scan", "tensor_from_element", "try_apply", "try_draw",
}  # fmt: skip


def test_the_committed_files_are_current():
    stale = [x for x, text in committed_files(SCHEMA).items() if (ROOT / x).read_text() != text]
    assert stale == [], "run ./dev generate"


def test_the_committed_files_are_marked_as_generated():
    lines = (ROOT / ".gitattributes").read_text().splitlines()
    patterns = [line.split()[0] for line in lines if line.endswith("linguist-generated")]
    for name, text in committed_files(SCHEMA).items():
        if name != "bindings_c/exports.map":  # The generator only adds to it.
            assert "Do not edit" in " ".join(text.replace("*", "").split()), name
            assert any(fnmatch.fnmatch(name, pattern) for pattern in patterns), name


def test_c_has_exactly_the_schemas_ops_and_parameters():
    declared = {
        name.removeprefix("sj_"): [x.spelling for x in function.get_arguments()][1:]
        for name, function in c_headers.functions().items()
        if [x.type.spelling for x in function.get_arguments()][:1] == ["sj_scope *"]
        and not name.startswith("sj_scope_")
    }
    ops = {name: names for name, names in declared.items() if name not in NOT_OPS}
    assert ops == {op.name: [*c.arguments(op), *c.places(op)] for op in SCHEMA.ops()}


@pytest.mark.parametrize(("family", "op"), OPS)
def test_python_has_the_op(family, op):
    public = functools.reduce(getattr, family.python_path(op).split("."), sj)
    assert callable(public) or inspect.isdatadescriptor(public)
    if op.generates("python"):
        parameters = inspect.signature(public).parameters.values()
        own = [(x.name, x.default) for x in op.parameters]
        assert op.python or [(x.name, x.default) for x in parameters] == own
        assert public.__doc__ and public.__module__ == f"stitchjit.{family.python}".rstrip(".")
    if op.is_ufunc:
        assert getattr(_elementwise, op.name).nin == len(op.parameters)
    elif op.generates("native"):
        with pytest.raises(TypeError, match="wrong number of arguments"):
            getattr(_core, op.name)(*[None] * (len(op.groups) + 1))


@pytest.mark.parametrize("op", [x for x in SCHEMA.ops() if x.in_programs], ids=lambda op: op.name)
def test_a_program_takes_each_argument_of_the_op(op):
    count = sum(p.kind.native not in ("Device", "Generator") for p in op.parameters)
    results = len(op.results.fields) if op.results else 1
    assert len(_core.Builder("cpu").append(op.name, [0] * count, results, b"")) == results
    with pytest.raises(ValueError, match="arguments"):
        _core.Builder("cpu").append(op.name, [0] * (count + 1), results, b"")


def test_the_example_of_adding_an_op_is_in_the_tree():
    edits = [*blocks("CONTRIBUTING.md", "py"), *blocks("CONTRIBUTING.md", "c++")]
    files = ["schema/ops/nn.py", "capture/ops/nn/nn.cc", "tests/capture/ops_test.cc"]
    for edit, name in zip(edits, files, strict=True):
        assert edit in (ROOT / name).read_text(), name


class Parts(NamedTuple):
    """The parts, and their total."""

    parts: Annotated[Tensors, OnePer("axis", "x")]
    grand_total: Tensor


def declared(function, **options):
    family = Family(__name__)
    family.op(**options)(function)
    return Schema([*SCHEMA.families, family])


def test_a_new_op_with_several_results_reaches_every_target():
    def split_up(x: Tensor, rows: Integers, columns: Integers, *, by: Real = 0.5) -> Parts:
        """Splits `x`."""

    schema = declared(split_up)
    files = committed_files(schema) | build_files(schema)
    text = " ".join("".join(files.values()).split())
    for expected in [
        "sj_error* sj_split_up(sj_scope* s, const sj_tensor* x, const int64_t* rows, "
        "int64_t rows_count, const int64_t* columns, int64_t columns_count, double by, "
        "sj_tensor** parts, int64_t rank, sj_tensor** grand_total);",
        "sj_split_up;",
        "Parts SplitUp(const Tensor& x, ir::Integers rows, ir::Integers columns, double by);",
        "inline Parts split_up(Tensor x, Integers rows, Integers columns, double by = 0.5)",
        "def split_up(x: ArrayLike, rows: Integers, columns: Integers, *, by: float = 0.5)",
        "public record Parts(List<Tensor> parts, Tensor grandTotal)",
        "public final Parts splitUp(long[] rows, long[] columns, double by)",
        "options?: { by?: number }): { parts: Tensor[]; grandTotal: Tensor }",
        "`split_up(x, rows, columns, *, by=0.5) -> parts, grand_total`",
    ]:
        assert expected in text


def test_an_op_may_take_numpys_signature_in_python():
    def smooth(x: Tensor, width: Integer = 3, along: Axis = -1) -> Tensor:
        """Averages `width` neighbours."""

    python = "x, /, width as n, along as axis | None, out, *, kind"
    files = committed_files(declared(smooth, python=python, slow_path="average"))
    text = " ".join(files["bindings_python/stitchjit/_ops/generated/top.py"].split())
    assert text.endswith(
        '@fast_path("x", "n", "axis", axis=(int,)) '
        "def smooth(x: ArrayLike, /, n: int = 3, axis: int | None = -1, out: Output = None, *, "
        'kind: str | None = None) -> Array: """Averages ``n`` neighbours. With ``axis=None``, the '
        'operand is flattened first. The result is written into ``out``, if that is given. """ '
        'if out is not None: return slow_paths.average("smooth", x, n=n, axis=axis, out=out) '
        "if axis is None: x, axis = flatten(x), 0 return _core.smooth(x, n, axis)"
    )
    for options, message in [
        ({"python": "x, width"}, "lacks along"),
        ({"python": "x, width, along, shade"}, "'shade' is neither"),
        ({"python": "x, width, along, out"}, "needs a slow_path"),
    ]:
        with pytest.raises(ValueError, match=message):
            committed_files(declared(smooth, **options))


def test_simple_calls_run_no_python_code():
    x, frames = sj.ones((2, 3)), []
    sys.setprofile(lambda frame, event, _: event == "call" and frames.append(frame.f_code.co_name))
    try:
        x.sum(0, keepdims=True), x.max(axis=1), x.mean(), x.argmin(0), sj.flip(x, 0)
        sj.reshape(x, shape=(6,)), sj.concat([x, x], axis=1), sj.sort(x, descending=True)
        sj.clip(x, max=0.5), sj.where(x > 0, x, 0), sj.round(x), sj.expand_dims(x, 1)
    finally:
        sys.setprofile(None)
    assert frames == []


def test_a_bad_declaration_is_refused():
    def tanh(x: Tensor) -> Tensor:
        """Again."""

    def undocumented(x: Tensor) -> Tensor: ...

    def untyped(x: int) -> Tensor:
        """Has a type that no language knows."""

    for function, options, message in [
        (tanh, {}, "declared twice: tanh"),
        (tanh, {"c_order": "x y"}, "must name each of"),
        (tanh, {"by_hand": "rust"}, "by_hand has {'rust'}"),
        (undocumented, {}, "needs a docstring"),
        (untyped, {}, "the type of x"),
    ]:
        with pytest.raises(ValueError, match=message):
            declared(function, **options)


def test_a_new_symbol_goes_to_the_last_version():
    old = "A {\n  global:\n    sj_*;\n  local:\n    *;\n};\n"
    script = c.with_symbols(old + "B {\n  global:\n    sj_c;\n} A;\n", ["sj_c", "sj_a"])
    assert script == old + "B {\n  global:\n    sj_a;\n    sj_c;\n} A;\n"
    script = c.with_symbols(old + "B {\n} A;\n", ["sj_a"])
    assert script == old + "B {\n  global:\n    sj_a;\n} A;\n"
