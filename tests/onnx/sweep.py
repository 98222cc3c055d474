"""Random models of one op, and their comparison with ONNX Runtime.

The op's schema gives its opsets, dtypes, flags and optional parts. `sweep_cases` gives the rest.
"""

import collections
import dataclasses
import functools
import zlib

import ml_dtypes
import numpy as np
import onnx
from onnx import helper, numpy_helper
from onnx.reference import ReferenceEvaluator

import stitchjit as sj

OLDEST_OPSET = 7  # That ONNX Runtime promises to run.
BFLOAT16 = np.dtype(ml_dtypes.bfloat16)
DTYPES = {
    "tensor(float)": np.dtype("float32"),
    "tensor(double)": np.dtype("float64"),
    "tensor(bfloat16)": BFLOAT16,
    **{f"tensor({name})": np.dtype(name) for name in ("float16", "bool")},
    **{f"tensor({u}int{n})": np.dtype(f"{u}int{n}") for u in ("", "u") for n in (8, 16, 32, 64)},
}
NOT_IN_ONNX_RUNTIME = "Expm1 GeGLU GroupedMatMul Log1p LogCumSumExp Pack SwiGLU Unpack".split()
REALS = [0.0, 0.25, 0.5, 1.0, 2.0, -1.5]


@functools.cache
def schemas():
    """For each op of the standard, its schema in each opset where one begins."""
    found = collections.defaultdict(dict)
    for schema in sorted(onnx.defs.get_all_schemas_with_history(), key=lambda s: s.since_version):
        if not schema.domain:
            found[schema.name][max(schema.since_version, OLDEST_OPSET)] = schema
    return found


@dataclasses.dataclass
class Data:
    """Stands for an array of the dtype that the schema asks for.

    Its `edges` are the kinds of value that it may have beyond small numbers: "i" for infinities,
    "n" for NaN and "x" for the extremes of the dtype.
    """

    shape: tuple
    edges: str = "inx"
    least: float | None = None


class Draw:
    """The random choices of one case."""

    def __init__(self, op, number):
        self.op = op
        self.rng = np.random.default_rng([zlib.crc32(op.encode()), number])
        self.opset, self.schema = self.pick(*schemas()[op].items())
        self.edges = self.pick("", "", "i", "n", "x", "inx")
        self.dtypes = {}
        # Whether ONNX Runtime lacks the op, or contradicts the standard's cases.
        self.needs_reference = op in NOT_IN_ONNX_RUNTIME
        # Where its result depends on a value's place in a vector register, given ours and its own.
        self.unsettled = lambda got, want: False
        for constraint in self.schema.type_constraints:
            names = (
                name.removeprefix("seq(").replace("))", ")")
                for name in constraint.allowed_type_strs
            )
            allowed = [DTYPES[name] for name in sorted(set(names)) if name in DTYPES]
            if allowed:
                usual = np.dtype("float32") in allowed and self.chance(0.3)
                self.dtypes[constraint.type_param_str] = (
                    np.dtype("f") if usual else self.pick(*allowed)
                )

    def pick(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def chance(self, probability=0.5):
        return self.rng.random() < probability

    def maybe(self, value):
        return value if self.chance() else None

    def int(self, least, most):
        return int(self.rng.integers(least, max(least, most) + 1))

    def ints(self, count, least, most):
        return [self.int(least, most) for _ in range(count)]

    def size(self):
        return 0 if self.chance(0.06) else self.pick(1, 2, 2, 3, 3, 4, 5)

    def shape(self, least=0, most=3):
        """Some have a long axis, since ONNX Runtime's vector code differs from its scalar code."""
        shape = [self.size() for _ in range(self.int(least, most))]
        if shape and self.chance(0.2):
            shape[self.int(0, len(shape) - 1)] = 37
        return shape

    def part(self, shape):
        """A shape that broadcasts to this one."""
        return [self.pick(n, n, 1) for n in shape[self.pick(0, self.int(0, len(shape))) :]]

    def axis(self, rank):
        return self.int(-rank, rank - 1)

    def axes(self, rank, least=0):
        chosen = self.rng.permutation(rank)[: self.int(least, rank)]
        return [int(axis) - self.pick(0, rank) for axis in chosen]

    def indices(self, shape, size):
        return self.rng.integers(-size, max(size, 1), shape)

    def dtype(self, position=0):
        """Of an input."""
        formal = self.schema.inputs[min(position, len(self.schema.inputs) - 1)]
        return self.dtypes.get(formal.type_str, DTYPES.get(formal.type_str, np.dtype("f")))

    def output_type(self):
        """The number of the first output's dtype."""
        name = self.schema.outputs[0].type_str
        return helper.np_dtype_to_tensor_dtype((DTYPES | self.dtypes)[name])

    def array(self, given, dtype):
        if not isinstance(given, Data):
            return np.asarray(given).astype(dtype)
        edges = set(self.edges) & set(given.edges)
        if dtype.kind in "biu":
            x = self.rng.integers(
                -5 if dtype.kind == "i" else 0, 2 if dtype.kind == "b" else 6, given.shape
            )
            info = np.iinfo(dtype if dtype.kind != "b" else "u1")
            special = [info.min, info.min + 1, info.max, info.max - 1, info.max // 2] * (
                "x" in edges
            )
        else:
            x = self.rng.integers(-6, 7, given.shape) / 2
            x = x + self.pick(0, 1) * self.rng.uniform(-0.25, 0.25, given.shape)
            info = ml_dtypes.finfo(dtype)
            special = [np.inf, -np.inf] * ("i" in edges) + [np.nan] * ("n" in edges)
            special += [info.max, -info.max, info.tiny, -0.0, 100, -100, 3e4] * ("x" in edges)
        x = np.array(x).astype(dtype)
        for position in range(x.size if special else 0):
            if self.chance(max(0.25 if x.size < 40 else 0, 2 / x.size)):
                x.flat[position] = self.pick(*special)
        return x if given.least is None else np.asarray(np.maximum(x, dtype.type(given.least)))


class Model:
    """A node, with what turns its sequences, optionals and bfloat16 arrays into plain arrays."""

    def __init__(self, d, inputs, named):
        self.d, self.nodes, self.feeds, self.constants = d, [], {}, []
        self.constant_share = d.pick(0, 0, 0.5, 1)
        count = named.pop("outputs", None) or d.int(d.schema.min_output, len(d.schema.outputs))
        names = [self.input(x, position) for position, x in enumerate(inputs)]
        for position, formal in enumerate(d.schema.inputs):
            if position >= len(inputs):
                names.append(self.input(named.pop(formal.name, None), position))
        while names and not names[-1]:
            names.pop()
        results = [f"y{i}" for i in range(count)]
        self.node = helper.make_node(d.op, names, results)
        self.node.attribute.extend(self.attributes(named))
        self.nodes.append(self.node)
        outputs = [name for i, y in enumerate(results) for name in self.outputs(y, i)]
        ports = [
            helper.make_tensor_value_info(
                k, helper.np_dtype_to_tensor_dtype(x.dtype), [None] * x.ndim
            )
            for k, x in self.feeds.items()
        ]
        untyped = [onnx.ValueInfoProto(name=name) for name in outputs]
        graph = helper.make_graph(self.nodes, "g", ports, untyped, self.constants)
        opsets = [helper.make_opsetid("", d.opset)]
        self.proto = helper.make_model(graph, opset_imports=opsets, ir_version=10)

    def add(self, op, *inputs, **attributes):
        self.nodes.append(helper.make_node(op, inputs, [f"t{len(self.nodes)}"], **attributes))
        return self.nodes[-1].output[0]

    def tensor(self, x):
        name = f"x{len(self.feeds) + len(self.constants)}"
        if self.d.chance(self.constant_share):
            self.constants.append(numpy_helper.from_array(x, name))
            return name
        self.feeds[name] = x.astype("f") if x.dtype == BFLOAT16 else x
        return self.add("Cast", name, to=onnx.TensorProto.BFLOAT16) if x.dtype == BFLOAT16 else name

    def input(self, given, position):
        """A tuple is a sequence. An array of NumPy's with a dtype of its own is in a dict."""
        if given is None:
            return ""
        if isinstance(given, dict):
            return self.tensor(given["array"])
        if isinstance(given, tuple):
            return self.add("SequenceConstruct", *(self.input(x, position) for x in given))
        name = self.tensor(self.d.array(given, self.d.dtype(position)))
        needs_optional = self.d.op in ("OptionalGetElement", "OptionalHasElement")
        return self.add("Optional", name) if needs_optional else name

    def attributes(self, named):
        """A float or a flag that the case does not mention takes any value, or its default."""
        for name, formal in sorted(self.d.schema.attributes.items()):
            if name in named:
                value = named[name]
            elif formal.type == formal.type.FLOAT:
                value = self.d.maybe(self.d.pick(*REALS))
            else:
                assert formal.type == formal.type.INT, f"{self.d.op} has no case for {name}"
                value = self.d.pick(None, 0, 1)
            if isinstance(value, Data):
                value = self.d.pick(*REALS)
            if value is not None:
                yield helper.make_attribute(name, value, attr_type=int(formal.type))

    def outputs(self, name, position):
        formals = self.d.schema.outputs
        formal = formals[min(position, len(formals) - 1)]
        if self.d.op == "Optional":
            return [self.add("OptionalGetElement", name)]
        if all(kind.startswith("seq") for kind in formal.types):
            length = self.add("SequenceLength", name)
            if self.d.op == "SequenceEmpty":
                return [length]
            middle = self.add("Div", length, self.tensor(np.array(2)))
            places = [self.tensor(np.array(0)), middle, self.tensor(np.array(-1))]
            return [length, *(self.add("SequenceAt", name, place) for place in places)]
        if self.d.dtypes.get(formal.type_str, "f") == BFLOAT16:
            return [self.add("Cast", name, to=onnx.TensorProto.FLOAT)]
        return [name]

    def __str__(self):
        arrays = self.feeds | {x.name: numpy_helper.to_array(x) for x in self.constants}
        lines = [f"opset {self.d.opset}: {helper.printable_node(self.node)}"]
        lines += [
            f"{k}{'' if k in self.feeds else ' const'} {show(arrays[k])}" for k in sorted(arrays)
        ]
        return "\n  ".join(lines)


def show(x):
    return f"{x.dtype}{list(x.shape)} {' '.join(map(str, x.ravel()[:16]))}"


def difference(got, want, d):
    """In words, or None if they agree but for the rounding of the narrowest dtype."""
    if (got.dtype, got.shape) != (want.dtype, want.shape):
        return f"got {show(got)}\n  want {show(want)}"
    agrees = got == want
    if want.dtype.kind == "f":
        # ONNX Runtime's functions have absolute errors, and those of float32 in some float64 ops.
        narrow = {"bfloat16": 2e-2, "float16": 2e-3}
        tolerance = max(narrow.get(dtype.name, 2e-5) for dtype in [want.dtype, *d.dtypes.values()])
        agrees = np.isclose(got.astype(float), want.astype(float), tolerance, tolerance, True)
    agrees = np.asarray(agrees | d.unsettled(got, want))
    if agrees.all():
        return None
    where = np.flatnonzero(~agrees)
    ours, theirs = show(got.flat[where]), show(want.flat[where])
    return f"at {where[:8]} of {show(want)}\n  got {ours}\n  want {theirs}"


def disagreement(model, wanted):
    try:
        results = [np.array(y) for y in sj.onnx.load(model.proto).run(model.feeds)]
    except (ValueError, TypeError, IndexError, ArithmeticError) as error:
        return f"{error}\n  want {show(wanted[0])}"
    for i, (got, want) in enumerate(zip(results, wanted, strict=True)):
        if words := difference(got, want, model.d):
            return f"output {i}: {words}"
    return None


def reference(model, feeds):
    """The outputs by the standard's own evaluator, or None if it fails."""
    try:
        return [np.asarray(y) for y in ReferenceEvaluator(model).run(None, feeds)]
    except (ValueError, TypeError, IndexError, RuntimeError, AssertionError):
        return None


def sweep(op, case, oracle, count):
    """For so many models that the oracle accepts, what is wrong with our results, or None."""
    for number in range(60 * count):
        d = Draw(op, number)
        drawn = case(d)
        if drawn is None:
            continue
        model = Model(d, *drawn)
        wanted = (reference if d.needs_reference else oracle.run)(model.proto, model.feeds)
        if wanted is None:
            continue
        words = disagreement(model, wanted)
        yield words and f"{op} case {number}, {model}\n  {words}"
        if (count := count - 1) == 0:
            return
