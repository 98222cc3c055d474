// Layers and losses. They are ordinary compositions, with no privilege over a user's own.
// Half types are computed in f32 and rounded once.
#pragma once

#include "capture/record/tensor.h"

namespace stitchjit::capture {

Tensor Relu(const Tensor& x);
Tensor LeakyRelu(const Tensor& x, double slope);
Tensor Softplus(const Tensor& x);
Tensor Sigmoid(const Tensor& x);
Tensor Silu(const Tensor& x);
Tensor Gelu(const Tensor& x);  // The exact one, with erf.

Tensor GeluTanh(const Tensor& x);
Tensor Softmax(const Tensor& x, int64_t axis);
Tensor LogSoftmax(const Tensor& x, int64_t axis);

// Over the last axis. A null weight or bias is none.
Tensor LayerNorm(const Tensor& x, const Tensor& weight, const Tensor& bias, double epsilon);
Tensor RmsNorm(const Tensor& x, const Tensor& weight, double epsilon);

Tensor Embedding(const Tensor& indices, const Tensor& weight);

// The loss of each label, with the classes on the last axis of the logits.
Tensor CrossEntropy(const Tensor& logits, const Tensor& labels);

// The loss of each logit, for targets between 0 and 1.
Tensor BinaryCrossEntropy(const Tensor& logits, const Tensor& targets);

// softmax(query key^T / sqrt(depth)) value, each [..., position, depth]. If `causal`, the queries
// are the last positions of the keys, and see none after their own. A mask is null, or says with
// bools which keys each query sees, or is added to the scores.
Tensor Attention(const Tensor& query, const Tensor& key, const Tensor& value, const Tensor& mask,
                 bool causal);

}  // namespace stitchjit::capture
