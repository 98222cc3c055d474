#include "bindings_common/functions.h"

#include <algorithm>

#include "schema/adapters.h"

namespace stitchjit::common {
namespace {

constexpr Function kOps[] = {
#include "schema/requests.inc"
};

// The list is never destroyed, as a host's threads may still be calling when the process exits.
const std::vector<Function>& Functions() {
  static const auto* const all = [] {
    auto* const joined = new std::vector<Function>;
    // The ops are last, so that a hand-written function such as "grad" hides the op of that name.
    for (const auto topic : {RuntimeFunctions, TensorFunctions, TrainingFunctions, FileFunctions,
                             CustomFunctions, OpFunctions})
      std::ranges::copy(topic(), std::back_inserter(*joined));
    return joined;
  }();
  return *all;
}

}  // namespace

std::span<const Function> OpFunctions() { return kOps; }

int32_t FindFunction(std::string_view name) {
  const auto found = std::ranges::find(Functions(), name, &Function::name);
  return found == Functions().end() ? -1 : static_cast<int32_t>(found - Functions().begin());
}

int64_t Run(const Request& request, std::span<std::byte> bulk, Handles& handles,
            Caller& caller) noexcept {
  Reply& reply = caller.reply;
  reply.Clear();
  try {
    const Function& function = Functions().at(request.function);
    Call call(function, request, bulk, handles, caller);
    function.run(call);
  } catch (...) {
    for (const Cell& cell : reply.cells()) {
      if (cell.kind != Kind::kHandle) break;
      handles.Close(cell.value);
    }
    Failure::Describe(reply);
    return kFailed;
  }
  const std::span<const Cell> cells = reply.cells();
  if (cells.empty()) return kNothing;
  return cells.size() == 1 && cells[0].kind == Kind::kHandle ? cells[0].value : kReplied;
}

}  // namespace stitchjit::common
