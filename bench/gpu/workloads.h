// The fused workloads and the large matmuls of bench/comparison, in C++, so that they run on a GPU
// machine with any Python. compare.py has the same formulas for PyTorch.
#pragma once

#include <stitchjit/stitchjit.hpp>
#include <string>
#include <vector>

namespace stitchjit::bench {

using Tensors = std::vector<sj::Tensor>;

struct Workload {
  struct Argument {
    sj::Shape shape;
    sj_dtype dtype = SJ_FLOAT32;
    int64_t bound = 0;  // Of integers and bools. Floats are normal, or if this is set, about 1.
  };

  std::string name;
  std::vector<Argument> arguments;
  Tensors (*formula)(const Tensors&);
};

// Any `shrink` but 1 divides each leading size.
std::vector<Workload> Workloads(int64_t shrink = 1);

// Computed, on the context's default device.
Tensors MakeArguments(const sj::Context& context, const Workload& workload);

}  // namespace stitchjit::bench
