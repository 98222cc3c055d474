#pragma once

#include <memory>
#include <string>

#include "devices/plan/plan.h"
#include "ir/graph.h"

namespace stitchjit::devices {

enum class Notation : uint8_t { kText, kGraphviz };

// Makes plans for one device. Thread-safe.
class Planner {
 public:
  virtual ~Planner() = default;

  // A plan that admits `slots`. Its kernels may not be compiled yet.
  virtual std::shared_ptr<const Plan> Build(const ir::Graph& graph, ir::Integers slots) = 0;

  // Describes the plan that Build would make.
  virtual std::string Explain(const ir::Graph& graph, ir::Integers slots, Notation notation) = 0;
};

}  // namespace stitchjit::devices
