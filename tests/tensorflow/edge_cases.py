"""The calls with which test_sweep.py compares each translated op with eager TensorFlow.

Each entry takes a ``Data`` and lists calls of ``tf.raw_ops``. The first call is an ordinary one.
Among the operands, an array is a tensor, a tuple is a list of tensors, and a Python integer or list
is an argument such as an axis or a shape. Many calls are ones that TensorFlow refuses.
"""

import functools
import itertools
import math

import ml_dtypes
import numpy as np
import tensorflow as tf

DTYPES = [
    tf.float32, tf.int32, tf.float64, tf.float16, tf.bfloat16, tf.int64, tf.int16, tf.int8,
    tf.uint64, tf.uint32, tf.uint16, tf.uint8, tf.bool,
]  # fmt: skip
NAN, INF = math.nan, math.inf


class Data:
    """Makes arrays of one dtype."""

    def __init__(self, dtype):
        self.dtype = dtype
        self._rng = np.random.default_rng(0)
        if dtype.is_floating:
            limits = ml_dtypes.finfo(dtype.as_numpy_dtype)
            sizes = [
                0.0,
                1,
                0.1,
                0.5,
                2,
                2.5,
                3,
                6,
                20,
                100,
                300,
                1e-3,
                limits.tiny,
                limits.max,
                INF,
            ]
            edges = [NAN, *(sign * float(x) for x in sizes for sign in (1, -1))]
            self._rare = [NAN, INF, -INF, -0.0]
        elif dtype.is_integer:
            low, high = int(dtype.min), int(dtype.max)
            edges = [n for n in (0, 1, 2, 3, 7, 100, high - 1, high, -1, -2, -7, low) if n >= low]
            self._rare = [low, high]
        else:
            edges = self._rare = [False, True]
        self.edges = np.array(edges, dtype.as_numpy_dtype)

    def __call__(self, *shape):
        """Small whole numbers, with many ties. Their sums are exact in any order."""
        return self.of(self._rng.integers(0 if self.dtype.is_unsigned else -2, 3, shape))

    def rare(self, *shape, share=0.2):
        """The same, with NaNs, infinities and negative zeros, or the extreme integers."""
        rare = self._rng.choice(np.array(self._rare, self.dtype.as_numpy_dtype), shape)
        return np.where(self._rng.random(shape) < share, rare, self(*shape))

    def of(self, values):
        return np.asarray(values).astype(self.dtype.as_numpy_dtype)

    def rows(self):
        """Each row of three that the rare values and two others can make."""
        values = np.array([*self._rare, 0, 1], self.dtype.as_numpy_dtype)
        return np.array(list(itertools.product(values, repeat=3)))


def call(*operands, **attributes):
    return operands, attributes


def ints(values, dtype=np.int32):
    return np.array(values, dtype)


def _unary(d):
    return [call(d.edges), call(d(0, 2))]


def _pairs(d):
    """Each pair of edge values. Those that an integer division or power refuses come apart."""
    seconds = [d.edges]
    if d.dtype.is_integer:
        seconds = [d.edges[d.edges > 0], d.edges[d.edges != 0], d.edges]
    return [np.meshgrid(d.edges, second) for second in seconds]


def _binary(d):
    shapes = [((2, 1), (1, 3)), ((2, 3), (3, 2)), ((0, 1), (1, 3))]
    return [*(call(*x) for x in _pairs(d)), *(call(d(*a), d(*b)) for a, b in shapes)]


def _reduction(d):
    return [
        call(d(4, 3), [1]), call(d.rows(), [-1]), call(d.rows().T, [0], keep_dims=True),
        call(d.rare(2, 40), 1), call(d.rare(4, 3), []), call(d(4, 0), [1]), call(d(0, 3), [1]),
        call(d(0, 3), [0, 1]), call(d(4, 3), [1, -1]), call(d(4, 3), [2]), call(d(), [0]),
    ]  # fmt: skip


def _position(d):
    lowest = d.of([[-INF, d.dtype.min, NAN], [INF, d.dtype.max, NAN]] if d.dtype.is_floating else 0)
    return [
        call(d(4, 9), 1), call(d.rows(), 1), call(d.rows().T, 0, output_type=tf.int32),
        call(d.rare(9, 40), -1), call(lowest, 1), call(d(4, 0), 1), call(d(0, 3), 1),
        call(d(4, 3), 2), call(d(4, 3), [1]),
    ]  # fmt: skip


def _scan(d):
    return [
        call(d(4, 3), 0), call(d.rows(), -1), call(d.rows(), 1, exclusive=True, reverse=True),
        call(d(4, 0), 1, exclusive=True), call(d(4, 3), 2), call(d(), 0),
    ]  # fmt: skip


def _rowwise(d):
    return [call(d(4, 3)), call(d.rows()), call(d(4, 0)), call(d(0, 3)), call(d(3)), call(d())]


def _matmul(d):
    return [
        call(d(4, 3), d(3, 5)), call(d.rare(9, 3), d.rare(3, 9)), call(d(4, 0), d(0, 5)),
        call(d(0, 3), d(3, 5)), call(d(4, 1), d(3, 5)), call(d(3), d(3, 5)),
        call(d.rare(3, 1), d.rare(9, 3), transpose_a=True, transpose_b=True),
    ]  # fmt: skip


def _batch_matmul(d, **types):
    shapes = [
        ((2, 4, 3), (2, 3, 5)), ((1, 4, 3), (2, 3, 5)), ((3, 4, 3), (2, 3, 5)), ((4, 3), (2, 3, 5)),
        ((2, 4, 0), (2, 0, 5)), ((0, 4, 3), (0, 3, 5)), ((2, 4, 1), (2, 3, 5)),
    ]  # fmt: skip
    turned = call(d.rare(2, 3, 4), d.rare(2, 5, 3), adj_x=True, adj_y=True, **types)
    return [*(call(d(*a), d(*b), **types) for a, b in shapes), turned]


def _einsum(d):
    cases = [
        ("ij,jk->ki", (4, 3), (3, 5)), ("ij,jk->ki", (4, 1), (3, 5)), ("ij,jk->ki", (4, 0), (0, 5)),
        ("ij,ij->i", (1, 3), (4, 3)), ("...j,...j->...", (1, 3), (4, 3)), ("ii->i", (3, 3)),
        ("ii->i", (3, 1)), ("i->ii", (3,)), ("ij->", (4, 3)), ("...i->i", (4, 3)),
        ("i,j->i", (4,), (3,)), ("i,j->i", (4,), (0,)),
    ]  # fmt: skip
    return [
        call(tuple(make(*shape) for shape in shapes), equation=equation)
        for equation, *shapes in cases
        for make in (d, d.rare)
    ]


def _strided(make):
    """``make`` gives the call from the bounds and masks of a slice of a 4 by 3 tensor."""
    return [
        make([1, 0], [3, 9], [1, 2]), make([9, -9], [-9, 9], [-2, 1]), make([3], [1], [1]),
        make([0], [4], [0]), make([0, 0, 0], [1, 1, 1], [1, 1, 1]), make([0, 0], [1], [1]),
        *(make([n], [n + 1], [1], shrink_axis_mask=1) for n in (-1, 4, -5)),
        make([1], [0], [-1], shrink_axis_mask=1),
        make([2], [3], [1], shrink_axis_mask=1, begin_mask=1),
        make([0, 0], [0, 0], [1, 1], ellipsis_mask=3), make([0], [0], [0], new_axis_mask=1),
        make([0, 0, 1], [0, 0, 0], [1, 1, -1], ellipsis_mask=1, new_axis_mask=2, end_mask=4),
    ]  # fmt: skip


def _strided_grad(d):
    def make(*bounds, **masks):
        begin, end, strides = bounds
        try:
            shape = tf.raw_ops.StridedSlice(
                input=np.zeros((4, 3)), begin=begin, end=end, strides=strides, **masks
            ).shape
        except tf.errors.OpError:
            shape = [3]
        return call([4, 3], *bounds, d.rare(*shape), **masks)

    return [*_strided(make), call([4, 3], [0], [2], [1], d(1, 3))]


_PADDINGS = [
    [[1, 2], [0, 1]], [[0, 0], [0, 0]], [[0, 0], [3, 0]], [[0, 0], [0, 4]], [[-1, 0], [0, 0]],
    [[1, 1]],
]  # fmt: skip


def _pad(d, *value, **mode):
    return [
        call(x, amounts, *value, **mode) for amounts in _PADDINGS for x in (d.rare(4, 3), d(0, 3))
    ]


def _gather(d):
    x = d.rare(4, 3)
    return [
        *(call(x, ints(k), 0) for k in ([3, 0, 3], [4], [-1], [])),
        call(x, ints([[2], [0]], np.int64), -1), call(x, ints([1], np.int16), 2),
        call(d(0, 3), ints([0]), 0), call(d(4, 0), ints([9]), 0), call(d(0, 3), ints([]), 0),
        *(call(x, ints([[k]] * rows), 1, batch_dims=1) for k, rows in ((2, 4), (3, 4), (2, 1))),
        call(d(1, 3), ints([[2]] * 4), 1, batch_dims=1), call(x, ints([[2]] * 4), 1, batch_dims=-1),
        call(x, ints([2] * 4), 1, batch_dims=1), call(x, ints([2] * 4), 0, batch_dims=1),
        call(d(4, 2, 3), ints([[2]] * 4), 2, batch_dims=1), call(x, ints([2]), 1, batch_dims=-3),
    ]  # fmt: skip


_PLACES = (
    [[3, 0], [1, 2], [3, 0]],
    [[4, 0]],
    [[0, 3]],
    [[-1, 0]],
    [[1, -1]],
    [[1], [1]],
    [[0, 0, 0]],
)


def _gather_nd(d):
    return [
        *(call(d.rare(4, 3), ints(k)) for k in _PLACES),
        call(d(4, 3), ints([[4, 0]]), bad_indices_policy="IGNORE"),
        call(d(4, 0), ints([[1]])), call(d(0, 3), np.zeros((0, 2), np.int64)),
        call(d(4, 3), np.zeros((2, 0), np.int32)),
    ]  # fmt: skip


def _scatter_nd(d):
    return [
        *(call(ints(k), d.rare(len(k), *[3][len(k[0]) - 1 :]), [4, 3]) for k in _PLACES),
        call(ints([[4, 0]]), d(1), [4, 3], bad_indices_policy="IGNORE"),
        call(ints([[1], [2]]), d(1, 3), [4, 3]), call(ints([[1], [2]]), d(2, 1), [4, 3]),
        call(ints([[1]]), d(1, 0), [4, 0]), call(np.zeros((0, 1), np.int32), d(0, 3), [4, 3]),
        call(ints([[1]]), d(1, 3), [-4, 3]), call(ints([1]), d(1, 3), [4, 3]),
        call(ints([[1]] * 4), d.of([1, 1, 0, 1]), [2]),
    ]  # fmt: skip


def _range(d):
    bounds = [
        (1, 9, 2), (9, 1, -3), (3, 3, 1), (9, 1, 1), (1, 9, -1), (1, 9, 0), (1, 1.5, 0.1),
        (0, 0.3, 0.1), (0.1, 30, 0.7), (1.5, 1, 1),
    ]  # fmt: skip
    return [call(*map(d.of, x)) for x in bounds]


def _windows(rank, pools):
    """Input shapes, window sizes and attributes.

    Dilated, grouped and empty convolutions are in test_edges.py, as eager is no reference for them.
    """

    def options(stride, padding, **more):
        return {"strides": [1, *[stride] * rank, 1], "padding": padding, **more}

    image, more = (2, *[5] * rank, 2), []
    if rank == 2 and pools != "average":
        amounts = [0, 0, 1, 0, 0, 1, 0, 0]
        more += [(image, 2, options(1, "EXPLICIT", explicit_paddings=amounts))]
        more += [(image, 2, options(1, "EXPLICIT", explicit_paddings=[3 * n for n in amounts]))]
    if pools:
        more += [((0, *image[1:]), 2, options(1, "VALID"))]
        more += [((2, 0, *image[2:]), 2, options(1, "SAME"))]
    return [
        (image, 2, options(1, "VALID")), (image, 3, options(2, "SAME")),
        (image, 2, options(3, "SAME")), (image, 5, options(1, "SAME")),
        (image, 7, options(1, "VALID")), *more,
    ]  # fmt: skip


def _result_shape(shape, size, options, channels):
    sizes = []
    for axis, length in enumerate(shape[1:-1], 1):
        length += sum(options.get("explicit_paddings", [])[2 * axis : 2 * axis + 2])
        length -= 0 if options["padding"] == "SAME" else size - 1
        sizes.append(max(-(-length // options["strides"][axis]), 0))
    return [shape[0], *sizes, channels]


def _convolution(rank, role, is_depthwise=False):
    def cases(d):
        def make(shape, size, options, inputs=2, batch=None, data=d):
            weight = [*[size] * rank, inputs, 2]
            result = _result_shape(shape, size, options, 4 if is_depthwise else 2)
            grad = data(batch or result[0], *result[1:])
            if role == "input":
                return call(list(shape), d(*weight), grad, **options)
            if role == "weight":
                return call(d(*shape), weight, grad, **options)
            return call(data(*shape), d(*weight), **options)

        windows = _windows(rank, None)
        return [
            *itertools.starmap(make, windows),
            make(*windows[0], data=lambda *shape: d.rare(*shape, share=0.03)),
            make(*windows[0], inputs=3), make(*windows[0], batch=1),
        ]  # fmt: skip

    return cases


def _pooling(rank, kind, is_grad=False):
    def cases(d):
        def make(shape, size, options, data=d, batch=None):
            options = {"ksize": [1, *[size] * rank, 1], **options}
            x, result = data(*shape), _result_shape(shape, size, options, shape[-1])
            if not is_grad:
                return call(x, **options)
            grad = data(batch or result[0], *result[1:])
            if kind == "average":
                return call(list(shape), grad, **options)
            return call(x, d(*result), grad, **options)

        windows = _windows(rank, kind)
        calls = [*itertools.starmap(make, windows), make(*windows[0], batch=1)]
        if not is_grad and (rank, kind) != (3, "max"):
            calls.append(make(windows[0][0], 6, windows[0][2]))
        # In three dimensions, these are the channels for which TensorFlow treats a NaN in one way.
        channels = 16 if kind == "max" else 2
        for shape, *rest in windows[:2]:
            calls.append(make((*shape[:-1], channels), *rest, lambda *n: d.rare(*n, share=0.1)))
        # For the others, the maximum of these depends on whether TensorFlow uses oneDNN.
        if rank == 2 and d.dtype is not tf.bfloat16:
            for x in -INF, NAN:
                calls.append(make(*windows[1], lambda *n, x=x: d.of(np.full(n, x))))
        return calls

    return cases


UNARY = (
    "Abs Acos Acosh Asin Asinh Atan Atanh Ceil Cos Cosh Digamma Elu Erf Erfc Erfinv Exp Expm1 "
    "Floor Identity Invert IsFinite IsInf IsNan LeakyRelu Lgamma Log Log1p LogicalNot Neg OnesLike "
    "Reciprocal Relu Relu6 Rint Round Rsqrt Selu Sigmoid Sign Sin Sinh Softplus Softsign Sqrt "
    "Square Tan Tanh ZerosLike"
).split()
BINARY = (
    "Add AddV2 Atan2 BitwiseAnd BitwiseOr BitwiseXor Div DivNoNan EluGrad Equal FloorDiv FloorMod "
    "Greater GreaterEqual LeakyReluGrad Less LessEqual LogicalAnd LogicalOr Maximum Minimum Mod "
    "Mul MulNoNan NotEqual Pow RealDiv ReciprocalGrad Relu6Grad ReluGrad RsqrtGrad SeluGrad "
    "SigmoidGrad SoftplusGrad SoftsignGrad SqrtGrad SquaredDifference Sub TanhGrad TruncateDiv "
    "TruncateMod Xdivy Xlogy"
).split()
ELEMENTWISE = {*UNARY, *BINARY, "Cast", "ClipByValue"}
_LARGE = [2**24 + 2**16 + 1, 2**31, 2**32 + 2**24 + 1, 2**63 - 2**39]
_KEY, _COUNTER = ints([7], np.uint64), ints([2**64 - 1, 5], np.uint64)

CASES = {
    **dict.fromkeys(UNARY, _unary),
    **dict.fromkeys(BINARY, _binary),
    **dict.fromkeys(["All", "Any", "Max", "Mean", "Min", "Prod", "Sum"], _reduction),
    **dict.fromkeys(["ArgMax", "ArgMin"], _position),
    **dict.fromkeys(["Cumsum", "Cumprod"], _scan),
    **dict.fromkeys(["Softmax", "LogSoftmax", "L2Loss"], _rowwise),
    **dict.fromkeys(["BatchMatMul", "BatchMatMulV2"], _batch_matmul),
    **dict.fromkeys(["Equal", "NotEqual"], lambda d: [
        *_binary(d), call(d(2, 3), d(3, 2), incompatible_shape_error=False),
    ]),
    # In float64, TensorFlow gives NaN for huge numbers. test_edges.py has those.
    **dict.fromkeys(["Erf", "Erfc"], lambda d: [
        call(d.edges[:-4] if d.dtype is tf.float64 else d.edges),
    ]),
    "LeakyRelu": lambda d: [call(d.edges, alpha=alpha) for alpha in (0.2, 0.0, -1.0, 3.0)],
    "LeakyReluGrad": lambda d: [
        *_binary(d), *(call(*_pairs(d)[0], alpha=alpha) for alpha in (0.0, 3.0)),
    ],
    "AddN": lambda d: [
        call((d(4, 3), d(4, 3), d(4, 3))), call(tuple(d.rows().T)), call((d(4, 3), d(1, 3))),
        call((d.rare(4),)),
    ],
    "ClipByValue": lambda d: [
        call(*np.meshgrid(*[d.edges[:7]] * 3)), call(d(4, 3), d(1, 3), d(4, 3)),
        *(call(d.edges, *map(d.of, x)) for x in ((0, 2), (2, 0), (NAN, 1), (0, NAN))),
        call(d(4), d(), d(4)), call(d(4), d(4), d()), call(d(), d(4), d(4)),
    ],
    "Select": lambda d: [
        call(np.arange(math.prod(shape)).reshape(shape) % 2 > 0, d.rare(4, 3), d.rare(*other))
        for shape, other in [
            *((x, (4, 3)) for x in ((4, 3), (4,), (), (1,), (3,), (4, 1))), ((4, 3), (1, 3)),
        ]
    ],
    "SelectV2": lambda d: [
        call(np.array([True, False, True]), d.rare(*shape), d.rare(1))
        for shape in ((4, 3), (0, 1), (4, 2))
    ],
    "Cast": lambda d: [
        *(call(d.edges, DstT=dtype) for dtype in DTYPES),
        call(d.edges, DstT=tf.bfloat16, Truncate=True),
        *(call(d.of(_LARGE), DstT=x) for x in DTYPES),
        *(call(d.of([1 + 2**-8 + 2**-40, 1 + 2**-11 + 2**-40]), DstT=x) for x in DTYPES[3:5]),
    ],
    "Bitcast": lambda d: [call(d.edges, type=dtype) for dtype in (d.dtype, *DTYPES[:-1])],
    "MatMul": _matmul,
    "BatchMatMulV3": lambda d: [
        *_batch_matmul(d, Tout=d.dtype), call(d.rare(4, 3), d.rare(3, 5), Tout=tf.int32),
    ],
    "Einsum": _einsum,
    "BiasAdd": lambda d: [
        call(d.rare(4, 3), d.rare(3)), call(d(4, 3), d(1)), call(d(4, 1), d(3)),
        call(d(0, 3), d(3)), call(d(2, 3, 4), d(3), data_format="NCHW"), call(d(3), d(3)),
    ],
    "BiasAddGrad": lambda d: [
        call(d(4, 3)), call(d.rows().T), call(d(0, 3)), call(d(2, 3, 4), data_format="NCHW"),
        call(d(3)),
    ],
    "SoftmaxCrossEntropyWithLogits": lambda d: [
        call(d(4, 3), d(4, 3)), call(d.rows(), abs(d(*d.rows().shape))),
        call(d(4, 3), d.rare(4, 3)),
        call(d(4, 3), d(1, 3)), call(d(4, 1), d(4, 3)), call(d(4, 0), d(4, 0)),
        call(d(0, 3), d(0, 3)), call(d(4, 3), d(2, 3)),
    ],
    "SparseSoftmaxCrossEntropyWithLogits": lambda d: [
        *(call(d(2, 3), ints(k)) for k in ([0, 2], [0, 3], [-1, 0], [0])),
        call(d.rows(), np.arange(len(d.rows())) % 3), call(d(0, 3), ints([])),
        call(d(0, 0), ints([])),
    ],
    "Shape": lambda d: [call(d(4, 3)), call(d(0, 3), out_type=tf.int64), call(d())],
    "EnsureShape": lambda d: [
        call(d.rare(4, 3), shape=shape) for shape in ([4, None], [None, 2], [4], None)
    ],
    "Reshape": lambda d: [
        *(call(d.rare(4, 3), x) for x in ([2, -1], [5, -1], [-1, -1], [-2, 6], [13], 12)),
        *(call(d(0, 3), x) for x in ([-1, 3], [0, -1], [-1, 0, 2])), call(d(1, 1), []),
    ],
    "Transpose": lambda d: [
        *(call(d.rare(4, 3), x) for x in ([1, 0], [-1, 0], [0, 0], [0, 2], [0])),
        call(d(0, 3), [1, 0]),
    ],
    "BroadcastTo": lambda d: [
        *(call(d.rare(1, 3), x) for x in ([2, 4, 3], [0, 3], [4, 2], [-1, 3], [3], [4, 1])),
        call(d(2, 3), [0, 3]), call(d(2, 3), [4, 3]), call(d(), 3),
    ],
    "ExpandDims": lambda d: [call(d.rare(4, 3), x) for x in (1, -3, 3, -4, [2], [0, 1])],
    "Squeeze": lambda d: [
        *(call(d.rare(1, 3, 1), axis=x) for x in ([0], [], [-1, 2], [1], [3])),
        call(d(0, 1), axis=[1]),
    ],
    "ReverseV2": lambda d: [
        *(call(d.rare(4, 3), x) for x in ([0, -1], [], [1, -1], [2], 0)), call(d(0, 3), [0]),
    ],
    "StridedSlice": lambda d: _strided(functools.partial(call, d.rare(4, 3))),
    "StridedSliceGrad": _strided_grad,
    "Slice": lambda d: [
        call(d.rare(4, 3), *x)
        for x in (
            ([1, 0], [2, -1]), ([4, 0], [-1, 0]), ([1, 0], [4, 3]), ([5, 0], [-1, 3]),
            ([-1, 0], [1, 3]), ([0, 0], [-2, 3]), ([5, 0], [0, 3]), ([0], [1]),
        )
    ] + [call(d(0, 3), [0, 1], [-1, 2]), call(d(0, 3), [0, 1], [1, 2])],
    "Split": lambda d: [
        *(call(axis, d.rare(4, 3), num_split=2) for axis in (0, -2, 1, 2)),
        call(0, d(0, 3), num_split=2),
    ],
    "SplitV": lambda d: [
        call(d.rare(4, 3), sizes, axis, num_split=2)
        for sizes, axis in (
            ([1, 3], 0), ([-1, 3], -1), ([1, 2], 0), ([1, 4], 0), ([-1, -1], 0), ([5, -1], 0),
            ([-2, 6], 0), ([1, 3], 2), ([1, 1, 2], 0),
        )
    ],
    "Unpack": lambda d: [
        *(call(d.rare(n, 3), num=2) for n in (2, 3, 1)), call(d(0, 3), num=3, axis=-1),
    ],
    "Pack": lambda d: [
        call((d.rare(4, 3), d.rare(4, 3)), axis=-1), call((d(4, 3), d(1, 3))),
        call((d(0, 3), d(0, 3)), axis=1), call((d(), d())),
    ],
    "ConcatV2": lambda d: [
        *(call((d.rare(4, 3), d.rare(*x)), 0) for x in ((2, 3), (0, 3), (0, 2), (2, 1))),
        *(call((d(4, 3), d(4, 1)), axis) for axis in (-1, 2)), call((d(), d()), 0),
    ],
    "Tile": lambda d: [
        *(call(d.rare(1, 3), x) for x in ([2, 3], [2, 1], [0, 1], [1, 0], [-1, 1], [1, -1], [2])),
        call(d(0, 3), [2, 2]),
    ],
    "Pad": _pad,
    "PadV2": lambda d: [*_pad(d, d.edges[0]), call(d(4, 3), _PADDINGS[0], d.of(-0.0))],
    "MirrorPad": lambda d: [*_pad(d, mode="REFLECT"), *_pad(d, mode="SYMMETRIC")],
    "MirrorPadGrad": lambda d: [
        call(d.rare(7, 6), amounts, mode=mode)
        for mode in ("REFLECT", "SYMMETRIC")
        for amounts in _PADDINGS
    ],
    "GatherV2": _gather,
    "GatherNd": _gather_nd,
    "ScatterNd": _scatter_nd,
    "UnsortedSegmentSum": lambda d: [
        *(call(d.rare(3, 2), ints(k), 4) for k in ([3, 0, 3], [-1, -9, 0], [4, 0, 0], [0])),
        call(d(1, 2), ints([0, 1]), 4), call(d(0, 2), ints([]), 4), call(d(2, 0), ints([0, 9]), 4),
        *(call(d(1, 2), ints([k], np.int64), n) for k, n in ((-1, 0), (-1, -1), (2**63 - 1, 2))),
        call(d(3, 2), ints(1), 2),
    ],
    "MatrixBandPart": lambda d: [
        *(call(d.rare(2, 4, 3), *x) for x in ((1, 0), (-1, 1), (0, -7), (5, 0), (0, 4), (4, 3))),
        call(d(0, 3), 0, 0),
    ],
    "TopKV2": lambda d: [
        *(call(d(4, 9), k) for k in (3, 1, 9, 0, 10, -1)), *(call(d.rows(), k) for k in (1, 2, 3)),
        call(d(4, 9), 5, sorted=False), call(d(0, 3), 2), call(d(4, 9), 2, index_type=tf.int64),
    ],
    "Fill": lambda d: [
        *(call(shape, d.edges[0]) for shape in ([4, 3], [0, 3], [], [-1, 3], 3)), call([3], d(1)),
        call([3], d(3)),
    ],
    "Range": _range,
    "OneHot": lambda d: [
        *(call(ints([0, 2, 3, -1]), n, d.edges[0], d.edges[1]) for n in (3, 0, -1)),
        call(ints([[255, 1]], np.uint8), 256, d.of(1), d.of(0), axis=0),
        call(ints([[255, 1]], np.uint8), 300, d.of(1), d.of(0)), call(ints([]), 3, d(), d()),
        call(ints([1]), 3, d(3), d()), call(ints([1]), 3, d(), d(), axis=-2),
    ],
    "StatelessRandomGetKeyCounter": lambda d: [
        call(d.edges[-2:]), call(d.edges[:2]), call(d(3)), call(d(1)),
    ],
    "StatelessRandomUniformV2": lambda d: [
        *(call(shape, _KEY, _COUNTER, 1, dtype=d.dtype) for shape in ([3, 3], [0], [], [-1, -1])),
        *(call([3], _KEY, _COUNTER, algorithm, dtype=d.dtype) for algorithm in (2, 3)),
        call([3], _COUNTER, _COUNTER, 1, dtype=d.dtype), call([3], _KEY, _KEY, 1, dtype=d.dtype),
    ],
    "Conv2D": _convolution(2, "result"),
    "Conv2DBackpropInput": _convolution(2, "input"),
    "Conv2DBackpropFilter": _convolution(2, "weight"),
    "Conv3D": _convolution(3, "result"),
    "Conv3DBackpropInputV2": _convolution(3, "input"),
    "Conv3DBackpropFilterV2": _convolution(3, "weight"),
    "DepthwiseConv2dNative": _convolution(2, "result", True),
    "DepthwiseConv2dNativeBackpropInput": _convolution(2, "input", True),
    "DepthwiseConv2dNativeBackpropFilter": _convolution(2, "weight", True),
    "MaxPool": _pooling(2, "max"),
    "MaxPoolGrad": _pooling(2, "max", True),
    "MaxPool3D": _pooling(3, "max"),
    "MaxPool3DGrad": _pooling(3, "max", True),
    "AvgPool": _pooling(2, "average"),
    "AvgPoolGrad": _pooling(2, "average", True),
    "AvgPool3D": _pooling(3, "average"),
    "AvgPool3DGrad": _pooling(3, "average", True),
}  # fmt: skip
