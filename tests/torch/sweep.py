"""Expands templates of an op's arguments, and compares the back end with eager PyTorch on each.

Dynamo takes a second for a graph, so this makes the graphs itself, as AOTAutograd would.
"""

import itertools
import math
from dataclasses import dataclass

import torch
from torch._dispatch.python import enable_python_dispatcher
from torch._subclasses.fake_tensor import FakeTensorMode
from torch._subclasses.functional_tensor import dispatch_functionalize
from torch.fx.experimental.proxy_tensor import make_fx
from torch.fx.experimental.symbolic_shapes import ShapeEnv
from torch.utils._pytree import tree_flatten, tree_leaves, tree_map, tree_unflatten

from stitchjit.torch import _decompositions, _facts, _graph
from stitchjit.torch._ops import LOWERINGS

DTYPES = [dtype for dtype in _facts.DTYPES if not dtype.is_complex]
inf, nan = math.inf, math.nan

SCALARS = [
    0, 1, -1, 2, 3, 256, -129, 70_000, 2**24 + 1, 2**31, -(2**63), 2**63, True,
    -0.0, 0.1, 0.5, -0.5, -2.0, 2.5, 1e-50, 1e5, 1e39, inf, -inf, nan,
]  # fmt: skip
_FLOATS = [
    0.0, -0.0, 0.1, 0.2, 0.4, 0.5, -0.5, 1, -1, 1.5, 2, 2.5, -2.5, 3, 6, -7, 20, 100, -100, 200,
    300.7, -1000, 60_000, 2**24, 3e9, -1e19, 1e-5, inf, -inf, nan,
]  # fmt: skip
_INTEGERS = [0, 1, -1, 2, -2, 3, 7, -7, 8, 31, 64, 100, 127, 200, 2049, 2**24 + 1, 2**53 + 1]
_TIES = [-2, -1, -0.0, 0.0, 0.25, 0.5, 1, 1, 3]
_EDGES = "edges", "dividends", "divisors"
FILLS = "ties", "extremes", "NaNs"


def edges(dtype):
    if dtype is torch.bool:
        return torch.tensor([False, True])
    if dtype.is_floating_point:
        limits = torch.finfo(dtype)
        more = [limits.max, limits.min, limits.tiny, limits.tiny / 4]
        return torch.tensor(_FLOATS + more, dtype=torch.float64).to(dtype)
    limits = torch.iinfo(dtype)
    fitting = [n for n in _INTEGERS if limits.min <= n <= limits.max]
    return torch.tensor([*fitting, limits.max, limits.min + 1, limits.min], dtype=dtype)


@dataclass(frozen=True)
class Blank:
    """Stands for a tensor in a template. Its dtype is that of the case, unless it has one."""

    kind: str
    shape: tuple = ()
    dtype: object = None
    bounds: tuple = ()

    def tensor(self, fill, random):
        if self.kind in _EDGES:
            return self._edges(fill)
        count = math.prod(self.shape)
        if self.kind == "index":
            low, high = self.bounds
            # The last fill has an index below the range, or above it.
            values = torch.randint(low, high, [count], generator=random)
            if fill == FILLS[-1] and count and self.dtype is not torch.bool:
                values[0] = [low - 1, high][torch.randint(2, [], generator=random)]
        elif self.kind == "distinct":
            values = torch.arange(count) % max(self.shape[-1:] + (1,))
        else:
            values = torch.tensor(_TIES, dtype=torch.float64)
            values = values[torch.randint(len(_TIES), [count], generator=random)]
            if self.kind == "positive":
                values = (values.abs() + 0.5) / 4
            if not self.dtype.is_floating_point:
                values = values.ceil().long()
            if fill != FILLS[0] and self.kind == "data" and count:
                places = torch.randint(count, [3], generator=random)[: 1 + count // 8]
                values[places] = self._specials(fill)[: len(places)].to(values.dtype)
        return values.to(self.dtype).reshape(self.shape)

    def _specials(self, fill):
        if not self.dtype.is_floating_point:
            return edges(self.dtype).repeat(2)[-3:]
        return torch.tensor([-inf, inf, -inf] if fill == FILLS[1] else [nan, -inf, nan])

    def _edges(self, fill):
        values = edges(self.dtype)
        if not self.shape:
            return values[{"ties": 2, "extremes": -4, "NaNs": -5}[fill] % len(values)]
        if self.kind == "divisors" and fill != FILLS[0]:
            values = torch.tensor([n or 1 for n in values.tolist()], dtype=self.dtype)
        if self.kind == "dividends" and self.dtype in (torch.int32, torch.int64):
            values = values[:-1]  # Eager code crashes if it divides the least by -1.
        return values.reshape(self.shape)


def T(*shape, dtype=None):
    """Data, with ties and with each of FILLS."""
    return Blank("data", shape, dtype)


def P(*shape, dtype=None):
    """Data between 0 and 1."""
    return Blank("positive", shape, dtype)


def N(bound, *shape, low=0, dtype=torch.int64):
    """Indices."""
    return Blank("index", shape, dtype, (low, bound))


def D(*shape):
    """Indices that differ along the last axis."""
    return Blank("distinct", shape, torch.int64)


def M(*shape):
    return N(2, *shape, dtype=torch.bool)


OTHER = "a second dtype"
SAME = "the dtype of the case"
S = "each of SCALARS"
# Each edge value of a dtype, along one axis each, so that an op meets all pairs of them.
A, B, C = Blank("edges", (-1,)), Blank("divisors", (-1, 1)), Blank("edges", (-1, 1, 1))
B_OTHER, ONE_OTHER = Blank("divisors", (-1, 1), OTHER), Blank("edges", (), OTHER)
DIVIDEND = Blank("dividends", (-1,))
_OTHERS = torch.bool, torch.uint8, torch.int64, torch.float16, torch.float64


def _reshaped(leaves):
    """The template; then with each size of its tensors made 0; then with no axes at all."""
    yield leaves
    blanks = [x for x in leaves if isinstance(x, Blank) and x.kind not in _EDGES]
    changes = [
        lambda shape, size=size: tuple(0 if n == size else n for n in shape)
        for size in sorted({n for x in blanks for n in x.shape} - {0, 1})
    ]
    for change in [*changes, lambda _: ()] if changes else ():
        yield [
            Blank(x.kind, change(x.shape), x.dtype, x.bounds) if x in blanks else x for x in leaves
        ]


def cases(templates, reshapes=True):
    """Each template with each dtype, scalar and empty axis. A last dict has named arguments."""
    for template in templates:
        leaves, structure = tree_flatten(template)
        mixes = any(OTHER in (x, getattr(x, "dtype", None)) for x in leaves)
        scalars = SCALARS if S in leaves else [None]
        for number, shaped in enumerate(_reshaped(leaves) if reshapes else [leaves]):
            # Shapes interact little with dtypes and scalars, so only the first has all of those.
            choices = itertools.product(DTYPES, _OTHERS if mixes else [None], scalars)
            few = [(torch.float32, torch.int64, 2), (torch.int64, torch.int64, 2)]
            for choice in few if number else choices:
                yield tree_unflatten([_chosen(x, *choice) for x in shaped], structure)


def _chosen(x, dtype, other, scalar):
    if isinstance(x, Blank):
        return Blank(x.kind, x.shape, {None: dtype, OTHER: other}.get(x.dtype, x.dtype), x.bounds)
    return {S: scalar, SAME: dtype, OTHER: other}.get(x, x) if isinstance(x, str) else x


def _call(op, arguments):
    if isinstance(arguments[-1], dict):
        return op(*arguments[:-1], **arguments[-1])
    return op(*arguments)


def _graph_of(op, function, arguments, tensors):
    """With the op alone if it has a lowering, and otherwise with its decomposition."""
    with enable_python_dispatcher(), _decompositions.in_force() as table:
        if op in table or op not in LOWERINGS:
            functional = dispatch_functionalize(function)
            return make_fx(functional, table, tracing_mode="fake")(*tensors)
        graph, mode, inputs = torch.fx.Graph(), FakeTensorMode(shape_env=ShapeEnv()), {}
        for number, x in enumerate(tensors):
            inputs[id(x)] = graph.placeholder(f"x{number}")
            inputs[id(x)].meta["val"] = mode.from_tensor(x, static_shapes=True)
        given = tree_map(lambda x: inputs.get(id(x), x), arguments)
        node = _call(lambda *a, **k: graph.call_function(op, a, k), given)
        with mode:
            node.meta["val"] = function(*(x.meta["val"] for x in inputs.values()))
    results = [node] if torch.is_tensor(node.meta["val"]) else _unpacked(graph, node)
    if op.is_view or op is torch.ops.aten._unsafe_view.default:
        results = [_copied(graph, x) for x in results]  # PyTorch makes a view that is returned.
    graph.output(results)
    return torch.fx.GraphModule({}, graph)


def _unpacked(graph, node):
    items = []
    for number, example in enumerate(node.meta["val"]):
        items.append(example if example is None else torch.fx.Proxy(node)[number].node)
        if example is not None:
            items[-1].meta["val"] = example
    return items


def _copied(graph, node):
    copy = graph.call_function(torch.ops.aten.clone.default, (node,))
    copy.meta["val"] = node.meta["val"].clone(memory_format=torch.contiguous_format)
    return copy


def _outcome(function, tensors):
    try:
        return [x for x in tree_leaves(function(*tensors)) if x is not None]
    except (RuntimeError, IndexError, ValueError, TypeError, OverflowError) as error:
        return error


def _spaced(x):
    """Eager code takes such a tensor element by element, with edges unlike its vector loops'."""
    return torch.stack([x, x], -1)[..., 0] if x.ndim else x


def _agrees(actual, expected, exact, scale):
    if not expected.is_floating_point():
        return actual == expected
    limits = torch.finfo(expected.dtype)
    a, e = actual.double(), expected.double()
    is_same = (a == e) & (a.signbit() == e.signbit()) | a.isnan() & e.isnan()
    if exact:
        return is_same
    bound = limits.eps * (2 if limits.bits == 16 else 64)
    is_near = ((a - e).abs() <= bound * (e.abs() + scale) + limits.tiny) & e.isfinite()
    return is_same | is_near & ((a != e) | (scale > 0))


@dataclass
class Rules:
    """How near is near enough. ``settled`` rewrites results that PyTorch leaves open."""

    exact: bool = False
    scale: float = 1  # Of the terms, whose rounding errors a small result keeps.
    sums: bool = False
    settled: object = None


def _difference(actual, references, rules, tensors):
    if isinstance(references[0], Exception) or isinstance(actual, Exception):
        if isinstance(references[0], Exception) and isinstance(actual, Exception):
            return None
        if isinstance(actual, Exception):
            return f"only we raise {actual!r:.200}"
        return f"only eager code raises {references[0]!r:.200}"
    references = [x for x in references if not isinstance(x, Exception)]
    # The largest integers are rounded as they become floats, and may then cancel.
    terms = [x.double().abs().max() for x in tensors if x.numel() and not x.is_floating_point()]
    scale = rules.scale * max([1, *terms]) if rules.sums else rules.scale
    if rules.settled:
        actual, *references = (rules.settled(x, *tensors) for x in (actual, *references))
    for number, (a, e, *others) in enumerate(zip(actual, *references, strict=True)):
        if (a.dtype, a.shape) != (e.dtype, e.shape):
            return f"result {number} is {a.dtype} {[*a.shape]}, not {e.dtype} {[*e.shape]}"
        wrong = ~torch.stack([_agrees(a, x, rules.exact, scale) for x in (e, *others)]).any(0)
        if wrong.any():
            alike = [x for x in tensors if _broadcasts(x, a.shape)]
            places = map(tuple, wrong.nonzero()[:3].tolist())
            shown = [
                f"{[x.expand(a.shape)[i].item() for x in alike]} gives {a[i].item()}, "
                f"not {e[i].item()}"
                for i in places
            ]
            return f"result {number} differs in {wrong.sum()}: {'; '.join(shown)}"
    return None


def _broadcasts(x, shape):
    pairs = zip(x.shape[::-1], shape[::-1], strict=False)
    return x.ndim <= len(shape) and all(m in (1, n) for m, n in pairs)


def compare(op, case, rules):
    """The first difference from eager code, or None; and who, if anyone, gave results.

    That is "program" if the back end ran all of the op, and otherwise "PyTorch".
    """
    leaves, structure = tree_flatten(case)
    random = torch.Generator().manual_seed(len(repr(case)))

    def filled(tensors):
        given = iter(tensors)
        return tree_unflatten(
            [next(given) if isinstance(x, Blank) else x for x in leaves], structure
        )

    def eager(*tensors):
        return _call(op, filled(tensors))

    ours, fallbacks, runner = None, {}, None
    for fill in FILLS if any(isinstance(x, Blank) for x in leaves) else FILLS[:1]:
        tensors = [x.tensor(fill, random) for x in leaves if isinstance(x, Blank)]
        if ours is None:
            try:
                graph = _graph_of(op, eager, filled(tensors), tensors)
            except Exception as error:
                if _can_trace(eager, tensors) and not isinstance(
                    _outcome(eager, tensors), Exception
                ):
                    return f"{describe(case)} with tracing: only we raise {error!r:.200}", None
                return None, None
            ours = _graph.rewrite(graph, (), fallbacks)
        actual = _outcome(ours, tensors)
        references = [_outcome(eager, x) for x in (tensors, map(_spaced, tensors))]
        if difference := _difference(actual, references, rules, tensors):
            return f"{describe(case)} with {fill}: {difference}", None
        if not isinstance(actual, Exception):
            runner = "PyTorch" if fallbacks else "program"
    return None, runner


def _can_trace(function, tensors):
    """Dynamo does this much before any back end is called."""
    try:
        with enable_python_dispatcher(), FakeTensorMode(shape_env=ShapeEnv()) as mode:
            function(*(mode.from_tensor(x, static_shapes=True) for x in tensors))
    except Exception:
        return False
    return True


def describe(case):
    def short(x):
        return f"{x.dtype}{[*x.shape]}" if isinstance(x, Blank) else x

    return str(tree_map(short, case)).replace("torch.", "").replace("'", "")
