// The primitives. Everything else is recorded as a composition of these.
#pragma once

#include <cstdint>

#include "ir/dtype.h"
#include "ir/scalar.h"

namespace stitchjit::ir {

enum class OpClass : uint8_t {
  kSource,       // No operands.
  kElementwise,  // Operands broadcast as in NumPy.
  kView,         // Its operand's elements, at other indices.
  kGather,       // Reads its operand at positions that depend on data.
  kWrite,        // Fills its result piece by piece.
  kReduce,
  kScan,
  kSort,
  kSegments,  // Reduces ranges of an axis whose bounds come from data.
  kContraction,
  kRoutine,   // Code that we do not generate, and its results.
  kTransfer,  // Between devices. A sync resolves it, so no graph has one.
};

// The dtypes that an op is defined on, as a set of bool (1), integer (2) and float (4).
enum class Domain : uint8_t { kInteger = 2, kBits = 3, kFloat = 4, kNumber = 6, kAny = 7 };

// The columns:
//   rules   the struct in ir/primitives/ that has the op's attributes, meaning and rules
//   arity   the number of operands, or -1 for any
//   cost    roughly the vector instructions for each element
//
// random_bits(key, counter) is Threefry-2x32 with 20 rounds.
//
// clang-format off
//  enumerator      name                   class        rules     arity cost  domain
#define STITCHJIT_OPS(X)                                                               \
  X(Input,          "input",               Source,      Input,        0,   0, Any)     \
  X(Constant,       "constant",            Source,      Constant,     0,   0, Any)     \
  X(Iota,           "iota",                Source,      Iota,         0,   1, Integer) \
  X(Cast,           "astype",              Elementwise, Converting,   1,   1, Any)     \
  X(Negative,       "negative",            Elementwise, Elementwise,  1,   1, Number)  \
  X(Abs,            "abs",                 Elementwise, Elementwise,  1,   1, Any)     \
  X(Invert,         "bitwise_invert",      Elementwise, Elementwise,  1,   1, Bits)    \
  X(Signbit,        "signbit",             Elementwise, Converting,   1,   1, Float)   \
  X(Floor,          "floor",               Elementwise, Elementwise,  1,   1, Float)   \
  X(Ceil,           "ceil",                Elementwise, Elementwise,  1,   1, Float)   \
  X(Trunc,          "trunc",               Elementwise, Elementwise,  1,   1, Float)   \
  X(Round,          "round",               Elementwise, Elementwise,  1,   1, Float)   \
  X(Sqrt,           "sqrt",                Elementwise, Elementwise,  1,   5, Float)   \
  X(Exp,            "exp",                 Elementwise, Elementwise,  1,  16, Float)   \
  X(Expm1,          "expm1",               Elementwise, Elementwise,  1,  20, Float)   \
  X(Log,            "log",                 Elementwise, Elementwise,  1,  24, Float)   \
  X(Log1p,          "log1p",               Elementwise, Elementwise,  1,  30, Float)   \
  X(Log2,           "log2",                Elementwise, Elementwise,  1,  24, Float)   \
  X(Log10,          "log10",               Elementwise, Elementwise,  1,  24, Float)   \
  X(Sin,            "sin",                 Elementwise, Elementwise,  1,  30, Float)   \
  X(Cos,            "cos",                 Elementwise, Elementwise,  1,  30, Float)   \
  X(Tan,            "tan",                 Elementwise, Elementwise,  1,  35, Float)   \
  X(Asin,           "asin",                Elementwise, Elementwise,  1,  24, Float)   \
  X(Acos,           "acos",                Elementwise, Elementwise,  1,  24, Float)   \
  X(Atan,           "atan",                Elementwise, Elementwise,  1,  24, Float)   \
  X(Sinh,           "sinh",                Elementwise, Elementwise,  1,  36, Float)   \
  X(Cosh,           "cosh",                Elementwise, Elementwise,  1,  24, Float)   \
  X(Tanh,           "tanh",                Elementwise, Elementwise,  1,  24, Float)   \
  X(Asinh,          "asinh",               Elementwise, Elementwise,  1,  45, Float)   \
  X(Acosh,          "acosh",               Elementwise, Elementwise,  1,  45, Float)   \
  X(Atanh,          "atanh",               Elementwise, Elementwise,  1,  40, Float)   \
  X(Erf,            "erf",                 Elementwise, Elementwise,  1,  32, Float)   \
  X(Erfc,           "erfc",                Elementwise, Elementwise,  1,  50, Float)   \
  X(Erfinv,         "erfinv",              Elementwise, Elementwise,  1,  45, Float)   \
  X(Lgamma,         "lgamma",              Elementwise, Elementwise,  1,  65, Float)   \
  X(Digamma,        "digamma",             Elementwise, Elementwise,  1,  65, Float)   \
  X(Add,            "add",                 Elementwise, Elementwise,  2,   1, Any)     \
  X(Subtract,       "subtract",            Elementwise, Elementwise,  2,   1, Number)  \
  X(Multiply,       "multiply",            Elementwise, Elementwise,  2,   1, Any)     \
  X(Divide,         "divide",              Elementwise, Elementwise,  2,   4, Float)   \
  X(FloorDivide,    "floor_divide",        Elementwise, Elementwise,  2,  40, Number)  \
  X(Remainder,      "remainder",           Elementwise, Elementwise,  2,  40, Number)  \
  X(Pow,            "pow",                 Elementwise, Elementwise,  2,  90, Number)  \
  X(Maximum,        "maximum",             Elementwise, Elementwise,  2,   2, Any)     \
  X(Minimum,        "minimum",             Elementwise, Elementwise,  2,   2, Any)     \
  X(Atan2,          "atan2",               Elementwise, Elementwise,  2,  32, Float)   \
  X(Hypot,          "hypot",               Elementwise, Elementwise,  2,  20, Float)   \
  X(Copysign,       "copysign",            Elementwise, Elementwise,  2,   2, Float)   \
  X(Nextafter,      "nextafter",           Elementwise, Elementwise,  2,  10, Float)   \
  X(And,            "bitwise_and",         Elementwise, Elementwise,  2,   1, Bits)    \
  X(Or,             "bitwise_or",          Elementwise, Elementwise,  2,   1, Bits)    \
  X(Xor,            "bitwise_xor",         Elementwise, Elementwise,  2,   1, Bits)    \
  X(ShiftLeft,      "bitwise_left_shift",  Elementwise, Elementwise,  2,   2, Integer) \
  X(ShiftRight,     "bitwise_right_shift", Elementwise, Elementwise,  2,   2, Integer) \
  X(Equal,          "equal",               Elementwise, Converting,   2,   1, Any)     \
  X(NotEqual,       "not_equal",           Elementwise, Converting,   2,   1, Any)     \
  X(Less,           "less",                Elementwise, Converting,   2,   1, Any)     \
  X(LessEqual,      "less_equal",          Elementwise, Converting,   2,   1, Any)     \
  X(RandomBits,     "random_bits",         Elementwise, Elementwise,  2, 100, Integer) \
  X(Rescue,         "rescue",              Elementwise, Rescue,       2,   1, Any)     \
  X(Where,          "where",               Elementwise, Where,        3,   1, Any)     \
  X(Broadcast,      "broadcast_to",        View,        Broadcast,    1,   0, Any)     \
  X(Permute,        "permute_dims",        View,        Permute,      1,   0, Any)     \
  X(Reshape,        "reshape",             View,        Reshape,      1,   0, Any)     \
  X(Slice,          "slice",               View,        Slice,        1,   0, Any)     \
  X(Flip,           "flip",                View,        Flip,         1,   0, Any)     \
  X(Windows,        "windows",             View,        Windows,      1,   0, Any)     \
  X(Strided,        "strided",             View,        Strided,      1,   0, Any)     \
  X(Gather,         "take",                Gather,      Gather,       2,   6, Any)     \
  X(Search,         "searchsorted",        Gather,      Search,       2,  80, Any)     \
  X(Concat,         "concat",              Write,       Concat,      -1,   1, Any)     \
  X(Write,          "write",               Write,       Write,        3,   1, Any)     \
  X(Overlay,        "overlay",             Write,       Write,        3,   1, Any)     \
  X(Scatter,        "scatter",             Write,       Scatter,      3,   6, Any)     \
  X(ScatterAdd,     "scatter_add",         Write,       Scatter,      3,   6, Any)     \
  X(Sum,            "sum",                 Reduce,      Reduce,       1,   1, Number)  \
  X(Prod,           "prod",                Reduce,      Reduce,       1,   1, Number)  \
  X(Max,            "max",                 Reduce,      Reduce,       1,   2, Any)     \
  X(Min,            "min",                 Reduce,      Reduce,       1,   2, Any)     \
  X(CumulativeSum,  "cumulative_sum",      Scan,        Scan,         1,   4, Number)  \
  X(CumulativeProd, "cumulative_prod",     Scan,        Scan,         1,   4, Number)  \
  X(CumulativeMax,  "cumulative_max",      Scan,        Scan,         1,   4, Number)  \
  X(CumulativeMin,  "cumulative_min",      Scan,        Scan,         1,   4, Number)  \
  X(ArgSort,        "argsort",             Sort,        ArgSort,      1,  60, Any)     \
  X(SegmentSum,     "segment_sum",         Segments,    Segments,     2,   8, Number)  \
  X(SegmentProd,    "segment_prod",        Segments,    Segments,     2,   8, Number)  \
  X(SegmentMax,     "segment_max",         Segments,    Segments,     2,   8, Any)     \
  X(SegmentMin,     "segment_min",         Segments,    Segments,     2,   8, Any)     \
  X(Matmul,         "matmul",              Contraction, Matmul,       2,   1, Number)  \
  X(Routine,        "routine",             Routine,     Routine,     -1,   1, Any)     \
  X(Result,         "result",              Routine,     Result,       1,   0, Any)     \
  X(Transfer,       "to_device",           Transfer,    Transfer,     1,   1, Any)
// clang-format on

enum class Op : uint8_t {
#define X(enumerator, ...) k##enumerator,
  STITCHJIT_OPS(X)
#undef X
};

struct OpInfo {
  Op op;
  const char* name;
  OpClass op_class;
  int arity;
  int cost;
  Domain domain;
};

inline constexpr OpInfo kOps[] = {
#define X(enumerator, name, op_class, rules, arity, cost, domain) \
  {Op::k##enumerator, name, OpClass::k##op_class, arity, cost, Domain::k##domain},
    STITCHJIT_OPS(X)
#undef X
};

constexpr const OpInfo& Info(Op op) { return kOps[static_cast<int>(op)]; }
constexpr const char* Name(Op op) { return Info(op).name; }
constexpr OpClass ClassOf(Op op) { return Info(op).op_class; }

// Whether one element of the result is a small expression, which a consumer can inline.
constexpr bool IsPointwise(Op op) { return ClassOf(op) <= OpClass::kGather; }

// Whether a view contains each element of its operand exactly once.
constexpr bool Rearranges(Op op) {
  return op == Op::kReshape || op == Op::kPermute || op == Op::kFlip;
}

// Whether the op takes over the buffer of its first operand, and updates part of it.
constexpr bool WritesInPlace(Op op) {
  return op == Op::kWrite || op == Op::kScatter || op == Op::kScatterAdd;
}

// Whether the second operand is an index map.
constexpr bool TakesIndexMap(Op op) { return op == Op::kWrite || op == Op::kOverlay; }

// Whether the result is bool, whatever the operands are.
constexpr bool IsPredicate(Op op) {
  return op == Op::kSignbit || (op >= Op::kEqual && op <= Op::kLessEqual);
}

// Whether one operand holds positions in another, which may be out of range.
constexpr bool TakesIndices(Op op) {
  return op == Op::kGather || op == Op::kScatter || op == Op::kScatterAdd ||
         ClassOf(op) == OpClass::kSegments;
}

constexpr bool Accepts(Domain domain, DType dtype) {
  const int kind = IsFloat(dtype) ? 4 : IsInteger(dtype) ? 2 : dtype == DType::kBool;
  return (static_cast<int>(domain) & kind) != 0;
}

// The elementwise op that a reduction, scan or scatter_add combines values with, and its identity.
Op Combiner(Op op);
Scalar Identity(Op combiner, DType dtype);

}  // namespace stitchjit::ir
