// The primitives. Everything else is recorded as a composition of these.
#pragma once

#include <cstdint>

#include "ir/dtype.h"
#include "ir/scalar.h"

namespace stitchjit::ir {

enum class OpClass : uint8_t {
  kSource,       // No operands.
  kElementwise,  // Operands broadcast as in NumPy.
  kView,         // Rearranges its operand: an index map.
  kGather,
  kWrite,  // Fills its result piece by piece.
  kReduce,
  kScan,
  kSort,
  kContraction,
  kCustom,    // Code that is not ours.
  kTransfer,  // Between devices. A sync resolves it, so no graph has one.
};

// The dtypes that an op is defined on, as a set of bool (1), integer (2) and float (4).
enum class Domain : uint8_t { kInteger = 2, kBits = 3, kFloat = 4, kNumber = 6, kAny = 7 };

// Attributes, in braces, are part of a trace's signature. Slots, in parentheses, are read anew at
// each replay.
//
//   input                {position}
//   constant             (bits); a scalar
//   iota                 the row-major position of each element, as i64
//   permute              {the operand's axis for each axis of the result}
//   reshape              {operand axes, result axes that begin a group}; paired groups have equal
//                        element counts, and axes of size 1 are in none
//   slice                {axes cut, axes with a step above 1} (start, step for each axis cut)
//   strided              {axes of stride 1, axes that continue the next one densely}
//                        (offset, a stride for each axis); views a flat input
//   windows              {axis, step above 1, dilation above 1} (step, dilation); the axis becomes
//                        two, each of at least 2: which window, and the place in it
//   flip, concat, scans  {axis}
//   gather               {axis, a rule for indices} (op, label); x, indices of one rank, which
//                        broadcast on the other axes. The slots are the addresses of text for a
//                        bad index's error, or 0
//   searchsorted         {after equal elements}; a sorted vector of at least 2, values
//   argsort              {descending}; stable, along the last axis, with NaN the greatest
//   write                base, index map, values; the map has the shape of the values, and holds a
//                        different row-major position in the base for each
//   overlay              a write that the optimizer computes into a new array, not in place
//   scatter              as gather; x, indices, updates; applied in index order
//   reductions           {first axis, end axis}; the reduced axes stay, with size 1
//   matmul               [..., m, k] by [..., k, n] of one rank, or by a plain [k, n]
//   custom               an input that holds the call, then dense arrays of any dtype and shape
//   rescue               (failed); the first operand, or the second if the first depends on an
//                        input that has failed. Replay sets the slot
//   to_device            {the number of the operand's device}
//   random_bits          key, counter: Threefry-2x32 with 20 rounds
//
// Cost is roughly the vector instructions for each element. An arity of -1 means any.
//
// clang-format off
//  enumerator     name                   class      arity cost  domain
#define STITCHJIT_OPS(X)                                                 \
  X(Input,         "input",               Source,       0,   0, Any)     \
  X(Constant,      "constant",            Source,       0,   0, Any)     \
  X(Iota,          "iota",                Source,       0,   1, Integer) \
  X(Cast,          "astype",              Elementwise,  1,   1, Any)     \
  X(Negative,      "negative",            Elementwise,  1,   1, Number)  \
  X(Abs,           "abs",                 Elementwise,  1,   1, Any)     \
  X(Invert,        "bitwise_invert",      Elementwise,  1,   1, Bits)    \
  X(Signbit,       "signbit",             Elementwise,  1,   1, Float)   \
  X(Floor,         "floor",               Elementwise,  1,   1, Float)   \
  X(Ceil,          "ceil",                Elementwise,  1,   1, Float)   \
  X(Trunc,         "trunc",               Elementwise,  1,   1, Float)   \
  X(Round,         "round",               Elementwise,  1,   1, Float)   \
  X(Sqrt,          "sqrt",                Elementwise,  1,   5, Float)   \
  X(Exp,           "exp",                 Elementwise,  1,  16, Float)   \
  X(Expm1,         "expm1",               Elementwise,  1,  20, Float)   \
  X(Log,           "log",                 Elementwise,  1,  24, Float)   \
  X(Log1p,         "log1p",               Elementwise,  1,  30, Float)   \
  X(Log2,          "log2",                Elementwise,  1,  24, Float)   \
  X(Log10,         "log10",               Elementwise,  1,  24, Float)   \
  X(Sin,           "sin",                 Elementwise,  1,  30, Float)   \
  X(Cos,           "cos",                 Elementwise,  1,  30, Float)   \
  X(Tan,           "tan",                 Elementwise,  1,  35, Float)   \
  X(Asin,          "asin",                Elementwise,  1,  24, Float)   \
  X(Acos,          "acos",                Elementwise,  1,  24, Float)   \
  X(Atan,          "atan",                Elementwise,  1,  24, Float)   \
  X(Sinh,          "sinh",                Elementwise,  1,  36, Float)   \
  X(Cosh,          "cosh",                Elementwise,  1,  24, Float)   \
  X(Tanh,          "tanh",                Elementwise,  1,  24, Float)   \
  X(Asinh,         "asinh",               Elementwise,  1,  45, Float)   \
  X(Acosh,         "acosh",               Elementwise,  1,  45, Float)   \
  X(Atanh,         "atanh",               Elementwise,  1,  40, Float)   \
  X(Erf,           "erf",                 Elementwise,  1,  32, Float)   \
  X(Add,           "add",                 Elementwise,  2,   1, Any)     \
  X(Subtract,      "subtract",            Elementwise,  2,   1, Number)  \
  X(Multiply,      "multiply",            Elementwise,  2,   1, Any)     \
  X(Divide,        "divide",              Elementwise,  2,   4, Float)   \
  X(FloorDivide,   "floor_divide",        Elementwise,  2,  40, Number)  \
  X(Remainder,     "remainder",           Elementwise,  2,  40, Number)  \
  X(Pow,           "pow",                 Elementwise,  2,  90, Number)  \
  X(Maximum,       "maximum",             Elementwise,  2,   2, Any)     \
  X(Minimum,       "minimum",             Elementwise,  2,   2, Any)     \
  X(Atan2,         "atan2",               Elementwise,  2,  32, Float)   \
  X(Hypot,         "hypot",               Elementwise,  2,  20, Float)   \
  X(Copysign,      "copysign",            Elementwise,  2,   2, Float)   \
  X(Nextafter,     "nextafter",           Elementwise,  2,  10, Float)   \
  X(And,           "bitwise_and",         Elementwise,  2,   1, Bits)    \
  X(Or,            "bitwise_or",          Elementwise,  2,   1, Bits)    \
  X(Xor,           "bitwise_xor",         Elementwise,  2,   1, Bits)    \
  X(ShiftLeft,     "bitwise_left_shift",  Elementwise,  2,   2, Integer) \
  X(ShiftRight,    "bitwise_right_shift", Elementwise,  2,   2, Integer) \
  X(Equal,         "equal",               Elementwise,  2,   1, Any)     \
  X(NotEqual,      "not_equal",           Elementwise,  2,   1, Any)     \
  X(Less,          "less",                Elementwise,  2,   1, Any)     \
  X(LessEqual,     "less_equal",          Elementwise,  2,   1, Any)     \
  X(RandomBits,    "random_bits",         Elementwise,  2, 100, Integer) \
  X(Rescue,        "rescue",              Elementwise,  2,   1, Any)     \
  X(Where,         "where",               Elementwise,  3,   1, Any)     \
  X(Broadcast,     "broadcast_to",        View,         1,   0, Any)     \
  X(Permute,       "permute_dims",        View,         1,   0, Any)     \
  X(Reshape,       "reshape",             View,         1,   0, Any)     \
  X(Slice,         "slice",               View,         1,   0, Any)     \
  X(Flip,          "flip",                View,         1,   0, Any)     \
  X(Windows,       "windows",             View,         1,   0, Any)     \
  X(Strided,       "strided",             View,         1,   0, Any)     \
  X(Gather,        "take",                Gather,       2,   6, Any)     \
  X(Search,        "searchsorted",        Gather,       2,  80, Any)     \
  X(Concat,        "concat",              Write,       -1,   1, Any)     \
  X(Write,         "write",               Write,        3,   1, Any)     \
  X(Overlay,       "overlay",             Write,        3,   1, Any)     \
  X(Scatter,       "scatter",             Write,        3,   6, Any)     \
  X(ScatterAdd,    "scatter_add",         Write,        3,   6, Any)     \
  X(Sum,           "sum",                 Reduce,       1,   1, Number)  \
  X(Prod,          "prod",                Reduce,       1,   1, Number)  \
  X(Max,           "max",                 Reduce,       1,   2, Any)     \
  X(Min,           "min",                 Reduce,       1,   2, Any)     \
  X(CumulativeSum, "cumulative_sum",      Scan,         1,   4, Number)  \
  X(CumulativeProd,"cumulative_prod",     Scan,         1,   4, Number)  \
  X(ArgSort,       "argsort",             Sort,         1,  60, Any)     \
  X(Matmul,        "matmul",              Contraction,  2,   1, Number)  \
  X(Custom,        "custom",              Custom,      -1,   1, Any)     \
  X(Transfer,      "to_device",           Transfer,     1,   1, Any)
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
#define X(enumerator, name, op_class, arity, cost, domain) \
  {Op::k##enumerator, name, OpClass::k##op_class, arity, cost, Domain::k##domain},
    STITCHJIT_OPS(X)
#undef X
};

constexpr const OpInfo& Info(Op op) { return kOps[static_cast<int>(op)]; }
constexpr const char* Name(Op op) { return Info(op).name; }
constexpr OpClass ClassOf(Op op) { return Info(op).op_class; }

// Whether one element of the result is a small expression, which a consumer can compute in place.
constexpr bool IsPointwise(Op op) { return ClassOf(op) <= OpClass::kGather; }

// Whether a view shows each element of its operand once.
constexpr bool Rearranges(Op op) {
  return op == Op::kReshape || op == Op::kPermute || op == Op::kFlip;
}

// Whether it takes over the array of its first operand, and changes part of that.
constexpr bool WritesInPlace(Op op) {
  return op == Op::kWrite || op == Op::kScatter || op == Op::kScatterAdd;
}

// Whether its second operand is an index map.
constexpr bool TakesIndexMap(Op op) { return op == Op::kWrite || op == Op::kOverlay; }

// Whether the result is bool, whatever the operands are.
constexpr bool IsPredicate(Op op) {
  return op == Op::kSignbit || (op >= Op::kEqual && op <= Op::kLessEqual);
}

// Whether the second operand holds positions in the first, which may be out of range.
constexpr bool TakesIndices(Op op) {
  return op == Op::kGather || op == Op::kScatter || op == Op::kScatterAdd;
}

// Their rule: an index counts from the start; or, if negative, from the end; or the library has
// made it, and it needs no check.
enum : int64_t { kIndicesFromStart = 0, kIndicesWrap = 1, kIndicesInRange = 2 };

constexpr bool Accepts(Domain domain, DType dtype) {
  const int kind = IsFloat(dtype) ? 4 : IsInteger(dtype) ? 2 : dtype == DType::kBool;
  return (static_cast<int>(domain) & kind) != 0;
}

// The elementwise op that a reduction, scan or scatter_add folds with, and its neutral element.
Op Combiner(Op op);
Scalar Identity(Op combiner, DType dtype);

}  // namespace stitchjit::ir
