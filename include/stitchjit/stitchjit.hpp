// A header-only C++20 wrapper of the C interface.
//
//   sj::Context context;
//   sj::Tensor x = context.tensor<float>({1, 2, 3, 4}, {2, 2});
//   std::vector<float> y = sj::tanh(x * 5).read<float>();
//
// Tensors release themselves, and errors are thrown where they become known. A tensor counts as
// held while a variable refers to it, so the parts of an expression fuse and named values are
// stored.
#pragma once

#include <stitchjit/core.hpp>
#include <stitchjit/custom.hpp>
#include <stitchjit/distributed.hpp>
#include <stitchjit/operators.hpp>
#include <stitchjit/ops.hpp>
#include <stitchjit/programs.hpp>
#include <stitchjit/training.hpp>
