#include "bindings_c/loops.h"

#include "bindings_c/boundary.h"
#include "capture/loops/run.h"

using namespace stitchjit;
using namespace stitchjit::bindings_c;
using capture::LoopRequest;
using capture::Value;

namespace {

// The device of the first tensor that has chosen one.
capture::Place& PlaceOf(const LoopRequest& request, capture::Place& otherwise) {
  for (const LoopRequest::Scanned& x : request.scanned) {
    if (!x.rows.node->is_uncommitted) return x.rows.place();
  }
  for (const LoopRequest::Carry& x : request.carries) {
    if (!x.initial.tensor().node->is_uncommitted) return x.initial.tensor().place();
  }
  return otherwise;
}

std::vector<Value> CallBody(const capture::Scope& outer, capture::Place& place, sj_loop_body* body,
                            void* user, absl::Span<const Value> values, int64_t result_count) {
  capture::Scope scope(outer.context(), capture::Scope::Kind::kOwning);
  scope.default_place = outer.default_place;
  scope.records_gradients = outer.records_gradients;
  scope.makes_views = outer.makes_views;
  scope.label = outer.label;
  std::vector<sj_tensor*> arguments, handles(result_count);
  for (const Value& value : values) arguments.push_back(Wrap(scope.Adopt(value.On(place))));
  if (!body(Wrap(&scope), arguments.data(), handles.data(), user))
    Fail(ErrorCode::kValue, "its body failed");
  const Arguments in(Wrap(&scope));
  std::vector<Value> results;
  for (const sj_tensor* const handle : handles) results.emplace_back(in.Optional(handle));
  return results;
}

}  // namespace

sj_error* sj_scan(sj_scope* s, sj_loop_body* body, void* user, sj_tensor* const* carries,
                  int64_t carry_count, sj_tensor* const* scanned, int64_t scanned_count,
                  int64_t length, int32_t flags, sj_tensor** results, int64_t result_count) {
  return RunOpInto(__func__, s, results, result_count, [&](const Arguments& in) {
    Required(body, "the body");
    const auto [reversed, has_condition] = LoopFlags(flags);
    LoopRequest request{.has_condition = has_condition};
    for (Tensor& x : in.List(carries, carry_count)) request.carries.push_back({std::move(x)});
    for (Tensor& x : in.List(scanned, scanned_count))
      request.scanned.push_back({std::move(x), reversed});
    if (result_count < carry_count)
      Fail(ErrorCode::kValue, "has ", carry_count, " carries, but room for ", result_count,
           " results");
    request.stacks.assign(result_count - carry_count, {reversed});
    if (length != SJ_DYNAMIC) request.turns = length;
    capture::Place& place = PlaceOf(request, *in.scope().default_place);
    std::vector<Tensor> tensors;
    for (const Value& value : RunLoop(place, request, [&](absl::Span<const Value> values) {
           return CallBody(in.scope(), place, body, user, values, result_count);
         })) {
      tensors.push_back(value || std::ssize(tensors) < carry_count ? value.On(place) : Tensor());
    }
    return tensors;
  });
}
