// The functions that Java and Node can request: the schema's ops, and those listed here.
#pragma once

#include <span>
#include <string_view>

#include "bindings_common/call.h"

namespace stitchjit::common {

// The number by which a request names the function, or -1 if there is no such function.
int32_t FindFunction(std::string_view name);

// What Run returns, unless the reply is one tensor: then it returns the handle.
enum Outcome : int64_t { kNothing = 0, kReplied = -1, kFailed = -2 };

int64_t Run(const Request& request, std::span<std::byte> bulk, Handles& handles,
            Caller& caller) noexcept;

std::span<const Function> OpFunctions();  // The schema's.
// The hand-written functions, by topic.
std::span<const Function> RuntimeFunctions();
std::span<const Function> TensorFunctions();
std::span<const Function> TrainingFunctions();
std::span<const Function> FileFunctions();
std::span<const Function> CustomFunctions();

}  // namespace stitchjit::common
