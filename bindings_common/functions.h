// All that a host can ask for.
#pragma once

#include <span>
#include <string_view>

#include "bindings_common/call.h"

namespace stitchjit::common {

// Its number, or -1.
int32_t FindFunction(std::string_view name);

// What Run returns, unless the reply is one tensor: then it returns the handle.
enum Outcome : int64_t { kNothing = 0, kReplied = -1, kFailed = -2 };

int64_t Run(const Request& request, std::span<std::byte> bulk, Handles& handles,
            Caller& caller) noexcept;

// By topic. The ops are those of the schema.
std::span<const Function> OpFunctions();
std::span<const Function> RuntimeFunctions();
std::span<const Function> TensorFunctions();
std::span<const Function> TrainingFunctions();
std::span<const Function> FileFunctions();
std::span<const Function> CustomFunctions();

}  // namespace stitchjit::common
