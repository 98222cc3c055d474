#pragma once

#include <stitchjit/loops.h>

#include "ir/error.h"

namespace stitchjit::bindings_c {

struct LoopFlags {
  explicit LoopFlags(int32_t flags)
      : reversed((flags & SJ_LOOP_REVERSE) != 0), has_condition((flags & SJ_LOOP_WHILE) != 0) {
    if ((flags & ~(SJ_LOOP_REVERSE | SJ_LOOP_WHILE)) != 0)
      Fail(ErrorCode::kValue, flags, " is not a set of SJ_LOOP_ flags");
  }

  bool reversed, has_condition;
};

}  // namespace stitchjit::bindings_c
