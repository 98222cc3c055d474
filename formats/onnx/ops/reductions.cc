// Reductions, scans and matrix products.
#include "capture/ops/reductions.h"

#include <cmath>

#include "capture/ops/creation.h"
#include "capture/ops/elementwise.h"
#include "capture/ops/indexing.h"
#include "capture/ops/public/contractions.h"
#include "capture/ops/views.h"
#include "formats/onnx/ops/integers.h"
#include "ir/reference/elementwise.h"

namespace stitchjit::formats::onnx {
namespace {

using namespace capture;

// The axes that a call reduces.
class Reduction {
 public:
  explicit Reduction(const Operation& op) : keep_(op.Flag("keepdims")) {
    const ir::Shape listed = op.Integers("axes");
    const ir::Shape& shape = op.value(0).shape();
    for (const int64_t axis : listed) axes_ |= ir::AxisBit(AxisAmong(std::ssize(shape), axis));
    const bool takes_all = listed.empty() && !op.Flag("noop_with_empty_axes");
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      if (takes_all) axes_ |= ir::AxisBit(axis);
      const bool is_reduced = ir::Contains(axes_, axis);
      if (!is_reduced || keep_) shape_.push_back(is_reduced ? 1 : shape[axis]);
    }
  }

  Axes axes() const { return Axes::Resolved(axes_); }
  const ir::Shape& shape() const { return shape_; }  // Of the result.

  // Unlike Reduce, this allows the maximum of no elements, which is the fold's identity.
  Tensor operator()(Op fold, const Tensor& x) const {
    if (x.element_count() != 0) return Reduce(fold, x, axes(), keep_);
    return BroadcastTo(RecordConstant(x.place(), Identity(Combiner(fold), x.dtype())), shape_);
  }

 private:
  bool keep_;
  ir::AxisSet axes_ = 0;
  ir::Shape shape_;
};

// Reduces x, or its absolute values for kAbs, or its squares for kMultiply.
Tensor Fold(const Operation& op, Op fold, const Tensor& x) {
  const Op before = op.primitive();
  return Reduction(op)(fold, before == Op::kMultiply ? Square(x) : before == Op::kAbs ? Abs(x) : x);
}

// Folds the first input. As in ONNX Runtime, a sum or a product of integers saturates.
Tensor FoldInput(const Operation& op, Op fold) {
  const Tensor x = op[0];
  const DType dtype = x.dtype();
  if (fold == Op::kMax || fold == Op::kMin || dtype == DType::kBool) return Fold(op, fold, x);
  if (IsFloat(dtype)) return Cast(Fold(op, fold, Widened(x)), dtype);
  const Tensor result = Fold(op, fold, x);
  const Tensor estimate = Fold(op, fold, Cast(x, DType::kF32));
  const Tensor limit = Where(estimate < 0, RecordConstant(op.place(), ir::Scalar::Lowest(dtype)),
                             RecordConstant(op.place(), ir::Scalar::Highest(dtype)));
  return Where(HasWrapped(result, estimate), limit, result);
}

Value RunReduce(const Operation& op) {
  const Reduction reduce(op);
  const Known* const known = op.value(0).known();
  if (!known || IsFloat(known->dtype) || ir::ElementCount(reduce.shape()) != 1)
    return FoldInput(op, op.primitive());
  const Op combiner = Combiner(op.primitive());
  ir::Scalar result = Identity(combiner, known->dtype);
  ir::Scalar estimate = result.CastTo(DType::kF64);
  for (size_t i = 0; i < known->bits.size(); ++i) {
    result = ApplyScalar(combiner, known->dtype, {result, (*known)[i]});
    estimate = ApplyScalar(combiner, DType::kF64, {estimate, (*known)[i].CastTo(DType::kF64)});
  }
  if (std::abs(estimate.AsDouble() - result.AsDouble()) > std::ldexp(1, BitWidth(result.dtype) - 1))
    result = estimate.AsDouble() < 0 ? ir::Scalar::Lowest(result.dtype)
                                     : ir::Scalar::Highest(result.dtype);
  return Value(Known{known->dtype, reduce.shape(), {result.bits}, known->varies});
}

Value RunL2(const Operation& op) {
  return Cast(Sqrt(Fold(op, Op::kSum, Widened(op[0]))), op.value(0).dtype());
}

Value RunLogSum(const Operation& op) {
  return Truncated(op.place(), Log(Fold(op, Op::kSum, Widened(op[0]))), op.value(0).dtype());
}

// As in ONNX Runtime, the mean of no elements is 0.
Value RunMean(const Operation& op) {
  const Tensor x = op[0];
  if (x.element_count() == 0) return Reduction(op)(Op::kSum, x);
  return Cast(Mean(x, Reduction(op).axes(), op.Flag("keepdims")), x.dtype());
}

Value RunLogSumExp(const Operation& op) {
  const Reduction reduce(op);
  const Tensor x = Widened(op[0]);
  if (x.element_count() == 0) return reduce(Op::kMax, op[0]);
  const Tensor most = Reduce(Op::kMax, x.Detached(), reduce.axes(), true);
  const Tensor shift = Where(IsFinite(most), most, 0);
  // ONNX Runtime truncates each term of a sum of signed integers.
  const DType dtype = op.value(0).dtype();
  const Tensor terms =
      IsInteger(dtype) && IsSigned(dtype) ? Unary(Op::kFloor, Exp(x - shift)) : Exp(x - shift);
  return Cast(Log(reduce(Op::kSum, terms)) + Reshape(shift, reduce.shape()), dtype);
}

// As in ONNX Runtime, a NaN wins if it is the first element, and is otherwise passed over.
Value RunArgExtreme(const Operation& op) {
  Place& place = op.place();
  const Tensor x = op[0].Detached();
  if (x.rank() == 0) return Scalar(DType::kI64, 0);
  const int64_t axis = op.Axis();
  const Axes axes = Axes::One(axis);
  if (const ir::Shape shape = WithSize(x.shape(), axis, 1); ir::ElementCount(shape) == 0) {
    const Tensor none = Full(place, 0, DType::kI64, shape);
    return op.Flag("keepdims") ? none : Squeeze(none, axes);
  }
  const bool is_float = IsFloat(x.dtype());
  const Tensor worst = RecordConstant(place, Identity(Combiner(op.primitive()), x.dtype()));
  const Tensor best = Reduce(op.primitive(), is_float ? Where(IsNan(x), worst, x) : x, axes, true);
  const Tensor positions = PositionsAlong(place, x.shape(), axis);
  Tensor found =
      op.Flag("select_last_index")
          ? Reduce(Op::kMax, Where(Equal(x, best), positions, 0), axes, true)
          : Reduce(Op::kMin, Where(Equal(x, best), positions, x.shape()[axis]), axes, true);
  if (is_float) found = Where(IsNan(Between(x, axis, 0, 1)), 0, found);
  return op.Flag("keepdims") ? found : Squeeze(found, axes);
}

Value RunScan(const Operation& op) {
  const int64_t axis = op.Axis();
  const Axes flipped = Axes::Resolved(op.Flag("reverse") ? ir::AxisBit(axis) : 0);
  const bool is_exclusive = op.Flag("exclusive");
  const Tensor all = Scan(op.primitive(), Flip(op[0], flipped), axis, is_exclusive);
  return Flip(is_exclusive ? Between(all, axis, 0, -1) : all, flipped);
}

// By doubling, since no single shift keeps the exponentials of every prefix in range.
Value RunLogCumSumExp(const Operation& op) {
  return Cast(ScanByDoubling(Widened(op[0]), op.Axis(), LogAddExp), op.value(0).dtype());
}

Value RunGemm(const Operation& op) {
  const DType dtype = op.value(0).dtype();
  const Tensor a = Cast(op[0], ComputeType(dtype));
  const Tensor b = op.OfRank(1, 2);
  Tensor result = Matmul(op.Flag("transA") && a.rank() > 1 ? MatrixTranspose(a) : a,
                         op.Flag("transB") ? MatrixTranspose(b) : b);
  const double alpha = op.Real("alpha");
  const double beta = op.Real("beta");
  if (alpha != 1) result = result * alpha;
  if (const Tensor c = op.Optional(2); c && beta != 0)
    result = result + (beta == 1 ? c : Cast(c, a.dtype()) * beta);
  return Cast(result, dtype);
}

Value RunEinsum(const Operation& op) {
  std::vector<Tensor> operands;
  for (size_t i = 0; i < op.input_count(); ++i) operands.push_back(op[i]);
  return Cast(Einsum(std::string(op.Text("equation")), operands), op.value(0).dtype());
}

// Elimination, with the largest entry of each column as its pivot.
Value RunDet(const Operation& op) {
  Tensor x = Widened(op.OfRank(0, 2, ir::kMaxRank));
  const int64_t rank = x.rank();
  RequireShape(x, WithSize(x.shape(), rank - 1, x.shape()[rank - 2]), "X");
  Tensor result = Full(op.place(), 1, x.dtype(), ir::Integers(x.shape()).first(rank - 2));
  for (int64_t size = x.element_count() == 0 ? 0 : x.shape().back(); size > 0; --size) {
    const Tensor best = ArgExtreme(Op::kMax, Abs(Between(x, -1, 0, 1)), -2, true);
    const Tensor row = TakeAlongAxis(x, best, -2);
    const Tensor is_best = Equal(PositionsAlong(op.place(), x.shape(), rank - 2), best);
    const Tensor others = Between(Where(is_best, Between(x, -2, 0, 1), x), -2, 1, size);
    const Tensor pivot = Between(row, -1, 0, 1);
    result = result * Reshape(Where(Equal(best, 0), pivot, -pivot), result.shape());
    const Tensor factors = Between(others, -1, 0, 1) / Where(Equal(pivot, 0), 1, pivot);
    x = Between(others - factors * row, -1, 1, size);
  }
  return Cast(result, op.value(0).dtype());
}

constexpr std::string_view kReduce =
    "data axes? -> reduced; axes:integers keepdims=1 noop_with_empty_axes=0";
constexpr std::string_view kArgument = "data -> reduced; axis=0 keepdims=1 select_last_index=0";
constexpr std::string_view kCumulative = "x axis -> y; exclusive=0 reverse=0";

constexpr Definition kOps[] = {
    {"ReduceMax", 1, kReduce, RunReduce, Op::kMax},
    {"ReduceMin", 1, kReduce, RunReduce, Op::kMin},
    {"ReduceProd", 1, kReduce, RunReduce, Op::kProd},
    {"ReduceSum", 1, kReduce, RunReduce, Op::kSum},
    {"ReduceL1", 1, kReduce, STITCHJIT_FORMULA(FoldInput(op, Op::kSum)), Op::kAbs},
    {"ReduceL2", 1, kReduce, RunL2, Op::kMultiply},
    {"ReduceLogSum", 1, kReduce, RunLogSum},
    {"ReduceSumSquare", 1, kReduce, STITCHJIT_FORMULA(FoldInput(op, Op::kSum)), Op::kMultiply},
    {"ReduceLogSumExp", 1, kReduce, RunLogSumExp},
    {"ReduceMean", 1, kReduce, RunMean},
    {"ArgMax", 1, kArgument, RunArgExtreme, Op::kMax},
    {"ArgMin", 1, kArgument, RunArgExtreme, Op::kMin},
    {"CumProd", 26, kCumulative, RunScan, Op::kCumulativeProd},
    {"CumSum", 11, kCumulative, RunScan, Op::kCumulativeSum},
    {"LogCumSumExp", 29, "X -> Y; axis=0", RunLogCumSumExp},

    {"Det", 11, "X -> Y", RunDet},
    {"Einsum", 12, "Input Inputs* -> Output; equation:text!", RunEinsum},
    {"Gemm", 7, "A B C? -> Y; alpha=1.0 beta=1.0 transA=0 transB=0", RunGemm},
    {"MatMul", 1, "A B -> Y", STITCHJIT_FORMULA(Matmul(op[0], op[1]))},
};

}  // namespace

Definitions ReductionOps() { return kOps; }

}  // namespace stitchjit::formats::onnx
