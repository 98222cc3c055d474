// The ops that only programs have: sizes, arithmetic on them, checks, branches and loops. They are
// listed in include/stitchjit/programs.h and loops.h.
#pragma once

#include "capture/program/frame.h"

namespace stitchjit::capture {

// Null if the op is not one of these. Throws if the arguments do not suit it.
Operator BindBuiltin(const Call& call);

// Throws unless the call has exactly these numbers of arguments and results.
void RequireCounts(const Call& call, size_t arguments, size_t results);

// An argument's integers: literals, or the contents of the values that it names.
ir::Shape IntegersOf(const Frame& frame, const Argument& argument);
// These throw unless the argument is a single item of the type. RealOf also accepts an integer.
int64_t IntegerOf(const Frame& frame, const Argument& argument);
double RealOf(const Frame& frame, const Argument& argument);
const std::string& TextOf(const Argument& argument);
const Value& ValueOf(const Frame& frame, const Argument& argument);

}  // namespace stitchjit::capture
