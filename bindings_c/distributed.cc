#include "bindings_c/boundary.h"
#include "capture/distributed/collectives.h"

using namespace stitchjit;
using namespace stitchjit::bindings_c;
using capture::Group;
using capture::Ref;
using devices::collective::Reduction;

namespace {

static_assert(SJ_REDUCE_SUM == static_cast<int>(Reduction::kSum) &&
              SJ_REDUCE_MIN == static_cast<int>(Reduction::kMin));
static_assert(SJ_MAX_LOCAL_RANKS == Group::kMaxLocalRanks);

Reduction ToReduction(int32_t reduction) {
  if (reduction < SJ_REDUCE_SUM || reduction > SJ_REDUCE_MIN)
    Fail(ErrorCode::kValue, reduction, " is not an SJ_REDUCE_ constant");
  return static_cast<Reduction>(reduction);
}

// The arguments are read within the invocation, so that the other ranks hear of a bad one.
template <typename Body>
auto InCollective(const char* function, sj_group* group, Body body) {
  return Required(Unwrap(group), "the group")->Invoke(PublicName(function), body);
}

template <typename Body>
sj_tensor* RunCollective(const char* function, sj_scope* scope, sj_group* group, Body body) {
  return RunOp(function, scope, [&](const Arguments& in) {
    return InCollective(function, group,
                        [&](Group::Invocation& invocation) { return body(in, invocation); });
  });
}

#define STITCHJIT_COLLECTIVE(...) \
  return RunCollective(           \
      __func__, s, group,         \
      [&](const Arguments& in, Group::Invocation& invocation) { return __VA_ARGS__; })

}  // namespace

sj_error* sj_group_create(sj_context* context, sj_group** group) {
  return MakeInto(__func__, group, "the group", [&] {
    return Wrap(Group::Join(*Required(Unwrap(context), "the context")).release());
  });
}

sj_error* sj_group_create_local(sj_context* context, int64_t size, sj_group** groups) {
  return CatchErrors(__func__, [&] {
    sj_group** next = Required(groups, "the place for the groups");
    for (Ref<Group>& group : Group::CreateLocal(*Required(Unwrap(context), "the context"), size))
      *next++ = Wrap(group.release());
  });
}

sj_group* sj_group_retain(sj_group* group) {
  return Wrap(Ref<Group>::Share(Unwrap(group)).release());
}

void sj_group_release(sj_group* group) { Ref<Group>::Adopt(Unwrap(group)); }

void sj_group_leave(sj_group* group) {
  if (group) Unwrap(group)->Leave();
}

int64_t sj_group_rank(const sj_group* group) {
  return group ? Unwrap(group)->rank_info().rank : -1;
}

int64_t sj_group_local_rank(const sj_group* group) {
  return group ? Unwrap(group)->rank_info().local_rank : -1;
}

int64_t sj_group_size(const sj_group* group) {
  return group ? Unwrap(group)->rank_info().size : -1;
}

uint64_t sj_group_seed(const sj_group* group, uint64_t seed) {
  return group ? Unwrap(group)->Seed(seed) : seed;
}

sj_tensor* sj_all_reduce(sj_scope* s, sj_group* group, const sj_tensor* x, int32_t reduction) {
  STITCHJIT_COLLECTIVE(AllReduce(invocation, in(x), ToReduction(reduction)));
}

sj_tensor* sj_broadcast(sj_scope* s, sj_group* group, const sj_tensor* x, int64_t root) {
  STITCHJIT_COLLECTIVE(Broadcast(invocation, in(x), root));
}

sj_tensor* sj_all_gather(sj_scope* s, sj_group* group, const sj_tensor* x) {
  STITCHJIT_COLLECTIVE(AllGather(invocation, in(x)));
}

sj_tensor* sj_reduce_scatter(sj_scope* s, sj_group* group, const sj_tensor* x, int32_t reduction) {
  STITCHJIT_COLLECTIVE(ReduceScatter(invocation, in(x), ToReduction(reduction)));
}

sj_error* sj_barrier(sj_group* group) {
  const char* const function = __func__;
  return CatchErrors(function, [&] { InCollective(function, group, capture::Barrier); });
}

sj_error* sj_group_refuse(sj_group* group, const char* reason) {
  const char* const function = __func__;
  return CatchErrors(function, [&] {
    InCollective(function, group, [&](Group::Invocation& invocation) {
      invocation.ReportFailure(
          std::make_shared<Error>(ErrorCode::kValue, Required(reason, "the reason")));
    });
  });
}

sj_error* sj_average_gradients(sj_scope* s, sj_group* group, sj_tensor* const* gradients,
                               int64_t count, double weight, sj_tensor** averaged) {
  const char* const function = __func__;
  // Without places for the results, the collective still counts, and fails.
  const int64_t places = averaged != nullptr && count > 0 && count <= INT32_MAX ? count : 0;
  return RunOpInto(function, s, averaged, places, [&](const Arguments& in) {
    return InCollective(function, group, [&](Group::Invocation& invocation) {
      CheckList(averaged, count, "results");
      return Average(invocation, in.List(gradients, count), weight);
    });
  });
}
