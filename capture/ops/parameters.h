// The types that the declarations of public ops name. Those declarations are generated from
// schema/ops/FAMILY.py into the build folder, as "capture/ops/public/FAMILY.h".
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/types/span.h"
#include "capture/ops/axes.h"
#include "capture/record/tensor.h"

namespace stitchjit::capture {

struct Generator;
struct Sliding;
struct Subscript;

}  // namespace stitchjit::capture
