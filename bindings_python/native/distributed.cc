#include <memory>
#include <vector>

#include "bindings_python/native/base/arguments.h"
#include "bindings_python/native/definitions.h"

namespace stitchjit::python {
namespace {

struct GroupObject {
  explicit GroupObject(sj_group* group) : handle(group, sj_group_release) {}
  std::shared_ptr<sj_group> handle;
};

GroupObject Join() {
  sj_context* const context = Context();
  sj_group* group = nullptr;
  CheckWithoutGil([&] { return sj_group_create(context, &group); });
  return GroupObject(group);
}

nb::list CreateLocal(int64_t size) {
  sj_group* handles[SJ_MAX_LOCAL_RANKS];
  Check(sj_group_create_local(Context(), size, handles));
  nb::list groups;
  for (const GroupObject& group : std::vector<GroupObject>(handles, handles + size))
    groups.append(group);
  return groups;
}

sj_group* ToCall(const GroupObject& self) {
  RefuseInTrace("a collective");
  return self.handle.get();
}

// Calls a collective that takes a tensor, and then `rest`.
template <auto kOp, typename... Rest>
nb::object Collective(const GroupObject& self, nb::handle x, Rest... rest) {
  sj_group* const group = ToCall(self);
  const Operand operand(x);
  return NewArray(kOp(LabelledScope(), group, operand.get(), rest...));
}

nb::list AverageGradients(const GroupObject& self, nb::handle gradients, double weight) {
  sj_group* const group = ToCall(self);
  const Operands list(gradients);
  Results results(list.count());
  return results.Take(sj_average_gradients(LabelledScope(), group, list.data(), list.count(),
                                           weight, results.at(0)));
}

}  // namespace

void DefineDistributed(nb::module_& module) {
  using Self = const GroupObject&;
  nb::class_<GroupObject>(module, "Group")
      .def("rank", [](Self self) { return sj_group_rank(self.handle.get()); })
      .def("local_rank", [](Self self) { return sj_group_local_rank(self.handle.get()); })
      .def("size", [](Self self) { return sj_group_size(self.handle.get()); })
      .def("seed", [](Self self, uint64_t seed) { return sj_group_seed(self.handle.get(), seed); })
      .def("leave", [](Self self) { sj_group_leave(self.handle.get()); })
      .def("all_reduce", Collective<sj_all_reduce, int32_t>)
      .def("broadcast", Collective<sj_broadcast, int64_t>)
      .def("all_gather", Collective<sj_all_gather>)
      .def("reduce_scatter", Collective<sj_reduce_scatter, int32_t>)
      .def("refuse",
           [](Self self, const nb::bytes& reason) {
             Check(sj_group_refuse(ToCall(self), reason.c_str()));
           })
      .def("barrier", [](Self self) { Check(sj_barrier(ToCall(self))); })
      .def("average_gradients", AverageGradients);
  module.def("join_group", Join);
  module.def("create_local_group", CreateLocal);
}

}  // namespace stitchjit::python
