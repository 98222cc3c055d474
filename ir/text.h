// The text form of a graph. Attributes are in braces, and slots in parentheses.
//
//   %0 = input f32[s0,s1] {0}
//   %1 = constant f32[] (s2)
//   %2 = multiply f32[s0,s1] %0 %1
//   %3 = sum f32[s0,1] %2 {1,2}
//   return %3
#pragma once

#include <string>

#include "ir/graph.h"

namespace stitchjit::ir {

std::string SlotName(Variable slot);

// What follows the "=" on a node's line.
std::string ToText(const Node& node);
std::string ToText(const Graph& graph);

}  // namespace stitchjit::ir
