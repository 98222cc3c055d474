#pragma once

#include "jit/emit/emitter.h"

namespace stitchjit::jit::cpu {

// Emits the kernel's load groups, and binds their loads in `at`: an unmasked vector within `row`.
void EmitLoadGroups(const Emitter& row, Emitter& at);

}  // namespace stitchjit::jit::cpu
