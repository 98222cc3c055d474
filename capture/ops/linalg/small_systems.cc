#include "capture/ops/linalg/small_systems.h"

#include <cfloat>
#include <cmath>
#include <vector>

#include "capture/ops/linalg/factorize.h"
#include "capture/ops/linalg/matrices.h"
#include "devices/cpu/linalg/formulas.h"

namespace stitchjit::capture::linalg {
namespace {

namespace formulas = devices::cpu::linalg::formulas;

using Row = std::vector<Tensor>;
using Elements = std::vector<Row>;

// Appends the elements of x to the rows. Each has the shape [matrices, 1].
Elements Append(Elements rows, const Tensor& x) {
  const int64_t columns = ColumnsOf(x);
  const Tensor flat = Reshape(x.Detached(), {-1, RowsOf(x) * columns});
  rows.resize(RowsOf(x));
  for (int64_t at = 0; at < flat.shape()[1]; ++at)
    rows[at / columns].push_back(Between(flat, 1, at, at + 1));
  return rows;
}

// The columns from `first` on, as a stack of matrices.
Tensor Assemble(const Elements& rows, size_t first, ir::Integers shape) {
  Row all;
  for (const Row& row : rows) all.insert(all.end(), row.begin() + first, row.end());
  return Reshape(Concat(all, 1), shape);
}

int HeightOf(const Elements& rows) { return static_cast<int>(rows.size()); }
int WidthOf(const Elements& rows) { return static_cast<int>(rows[0].size()); }

}  // namespace

// A CPU also has the formulas compiled in. At 5 by 5 they beat a fused kernel, which takes 80 ms to
// build besides.
bool SuitsFormulas(const Tensor& a, int64_t right_sides) {
  const bool is_gpu = a.place().device->driver() != nullptr;
  return !IsComplex(a.dtype()) && RowsOf(a) > 0 &&
         std::max(RowsOf(a), right_sides) <= (is_gpu ? 8 : 3) &&
         ir::ElementCount(BatchOf(a)) >= (is_gpu ? 1 : 1 << 15);
}

Tensor SolveByFormula(const Tensor& a, const Tensor& b) {
  Elements rows = Append(Append({}, a), b);
  const Tensor is_singular =
      formulas::Solve(rows, HeightOf(rows), WidthOf(rows), OnesLike(rows[0][0]));
  return Unless(is_singular, devices::cpu::linalg::kSingular,
                Assemble(rows, rows.size(), b.shape()));
}

Tensor SubstituteByFormula(const Tensor& a, const Tensor& b, bool upper, bool unit_diagonal) {
  Elements rows = Append(Append({}, a), b);
  formulas::Substitute(rows, HeightOf(rows), WidthOf(rows), upper, unit_diagonal);
  return Assemble(rows, rows.size(), b.shape());
}

Tensor CholeskyByFormula(const Tensor& a) {
  Elements rows = Append({}, a);
  const Tensor fails = formulas::Cholesky(rows, HeightOf(rows), ZerosLike(rows[0][0]));
  return Unless(fails, devices::cpu::linalg::kNotPositiveDefinite, Assemble(rows, 0, a.shape()));
}

DeterminantForms DeterminantByFormula(const Tensor& a) {
  Elements rows = Append({}, a);
  Tensor sign = formulas::Eliminate(rows, HeightOf(rows), HeightOf(rows), OnesLike(rows[0][0]));
  Tensor product = sign, least = Abs(sign), logarithm = ZerosLike(sign);
  for (size_t k = 0; k < rows.size(); ++k) {
    product = product * rows[k][k];
    least = Minimum(least, Abs(product));
    sign = sign * Where(rows[k][k] < 0, -1.0, Cast(NotEqual(rows[k][k], 0), DType::kF64));
    logarithm = logarithm + Log(Abs(rows[k][k]));
  }
  logarithm = Where(Equal(sign, 0), -HUGE_VAL, logarithm);
  // A partial product may have left the range of normal numbers.
  product = Where(IsFinite(product) & (least >= DBL_MIN), product, sign * Exp(logarithm) + 0.0);
  return {Reshape(product, BatchOf(a)), Reshape(sign + 0.0, BatchOf(a)),
          Reshape(logarithm, BatchOf(a))};
}

}  // namespace stitchjit::capture::linalg
