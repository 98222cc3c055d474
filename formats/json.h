#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "absl/functional/function_ref.h"

namespace stitchjit::formats {

using Json = nlohmann::json;

// Parses an object that has no key twice, and is not nested deeply. For any other text it calls
// `reject`, which must throw, with words such as "is not a JSON object".
Json ParseJsonObject(const std::string& text, absl::FunctionRef<void(const std::string&)> reject);

}  // namespace stitchjit::formats
