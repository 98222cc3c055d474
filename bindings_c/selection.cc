// Ops that pick elements by subscript, order or value.
#include <algorithm>
#include <vector>

#include "bindings_c/boundary.h"
#include "capture/ops/indexing.h"
#include "capture/ops/sorting.h"
#include "capture/ops/subscripts.h"

using namespace stitchjit;
using namespace stitchjit::bindings_c;
using capture::Subscript;

constexpr int64_t kMaxSubscripts = int64_t{2} * SJ_MAX_RANK;

static_assert(SJ_SUBSCRIPT_INTEGER == static_cast<int>(Subscript::Kind::kInteger) &&
              SJ_SUBSCRIPT_TENSOR == static_cast<int>(Subscript::Kind::kTensor));

absl::InlinedVector<Subscript, 4> bindings_c::ToSubscripts(const Arguments& in,
                                                           const sj_subscript* given,
                                                           int64_t count) {
  CheckList(given, count, "subscripts", kMaxSubscripts);
  absl::InlinedVector<Subscript, 4> subscripts;
  for (const auto& [kind, start, stop, step, tensor] : absl::Span(given, count)) {
    if (kind < SJ_SUBSCRIPT_INTEGER || kind > SJ_SUBSCRIPT_TENSOR)
      Fail(ErrorCode::kValue, kind, " is not a kind of subscript");
    subscripts.push_back({static_cast<Subscript::Kind>(kind), start, stop, step,
                          kind == SJ_SUBSCRIPT_TENSOR ? in(tensor) : Tensor()});
  }
  return subscripts;
}

sj_tensor* sj_index(sj_scope* s, const sj_tensor* x, const sj_subscript* subscripts,
                    int64_t count) {
  const bool picks = subscripts && count > 0 && count <= kMaxSubscripts &&
                     std::ranges::count(subscripts, subscripts + count, SJ_SUBSCRIPT_TENSOR,
                                        &sj_subscript::kind) > 0;
  if (picks) STITCHJIT_OP(Index(in(x), ToSubscripts(in, subscripts, count)));
  STITCHJIT_VIEW_OP(Index(std::move(x), ToSubscripts(in, subscripts, count)));
}

sj_tensor* sj_index_update(sj_scope* s, const sj_tensor* x, const sj_subscript* subscripts,
                           int64_t count, const sj_tensor* values) {
  STITCHJIT_OP(IndexUpdate(in(x), ToSubscripts(in, subscripts, count), in(values)));
}

sj_tensor* sj_sort(sj_scope* s, const sj_tensor* x, int64_t axis, bool descending) {
  STITCHJIT_OP(Sort(in(x), axis, descending));
}

sj_tensor* sj_argsort(sj_scope* s, const sj_tensor* x, int64_t axis, bool descending) {
  STITCHJIT_OP(ArgSort(in(x), axis, descending));
}

sj_error* sj_topk(sj_scope* s, const sj_tensor* x, int64_t k, int64_t axis, bool largest,
                  sj_tensor** values, sj_tensor** indices) {
  return RunOpInto(__func__, s, {values, indices}, [&](const Arguments& in) -> std::vector<Tensor> {
    const Tensor source = in(x);
    const Tensor positions = ArgTopK(source, k, axis, largest);
    return {TakeAlongAxis(source, positions, axis), positions};
  });
}

sj_tensor* sj_searchsorted(sj_scope* s, const sj_tensor* sorted, const sj_tensor* values,
                           bool right) {
  STITCHJIT_OP(SearchSorted(in(sorted), in(values), right));
}

sj_tensor* sj_isin(sj_scope* s, const sj_tensor* x, const sj_tensor* candidates) {
  STITCHJIT_OP(IsIn(in(x), in(candidates)));
}

sj_error* sj_nonzero(sj_scope* s, const sj_tensor* x, sj_tensor** positions, int64_t rank) {
  return RunOpInto(__func__, s, positions, rank, [&](const Arguments& in) {
    const Tensor source = in(x);
    if (source.rank() != rank)
      Fail(ErrorCode::kValue, source.Describe(), " needs room for ", source.rank(),
           " results, but got ", rank);
    return Nonzero(source);
  });
}

sj_error* sj_unique(sj_scope* s, const sj_tensor* x, sj_tensor** values, sj_tensor** indices,
                    sj_tensor** inverse_indices, sj_tensor** counts) {
  return RunOpInto(__func__, s, {values, indices, inverse_indices, counts},
                   [&](const Arguments& in) -> std::vector<Tensor> {
                     const capture::UniqueElements unique = Unique(in(x));
                     return {unique.values, unique.indices, unique.inverse, unique.counts};
                   });
}
