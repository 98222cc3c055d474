// Reads the text form of ir/text.h, so that a graph from a dump can be pasted into a test.
#pragma once

#include <string>

#include "ir/graph.h"

namespace stitchjit::ir {

// Throws an Error that quotes the first line that it cannot read.
Graph ParseGraph(const std::string& text);

}  // namespace stitchjit::ir
