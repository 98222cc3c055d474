#include "capture/ops/nn.h"

#include "bindings_c/boundary.h"

using namespace stitchjit;
using namespace stitchjit::bindings_c;

sj_tensor* sj_relu(sj_scope* s, const sj_tensor* x) { STITCHJIT_OP(Relu(in(x))); }

sj_tensor* sj_softplus(sj_scope* s, const sj_tensor* x) { STITCHJIT_OP(Softplus(in(x))); }

sj_tensor* sj_sigmoid(sj_scope* s, const sj_tensor* x) { STITCHJIT_OP(Sigmoid(in(x))); }

sj_tensor* sj_silu(sj_scope* s, const sj_tensor* x) { STITCHJIT_OP(Silu(in(x))); }

sj_tensor* sj_gelu(sj_scope* s, const sj_tensor* x) { STITCHJIT_OP(Gelu(in(x))); }

sj_tensor* sj_gelu_tanh(sj_scope* s, const sj_tensor* x) { STITCHJIT_OP(GeluTanh(in(x))); }

sj_tensor* sj_leaky_relu(sj_scope* s, const sj_tensor* x, double slope) {
  STITCHJIT_OP(LeakyRelu(in(x), slope));
}

sj_tensor* sj_softmax(sj_scope* s, const sj_tensor* x, int64_t axis) {
  STITCHJIT_OP(Softmax(in(x), axis));
}

sj_tensor* sj_log_softmax(sj_scope* s, const sj_tensor* x, int64_t axis) {
  STITCHJIT_OP(LogSoftmax(in(x), axis));
}

sj_tensor* sj_layer_norm(sj_scope* s, const sj_tensor* x, const sj_tensor* weight,
                         const sj_tensor* bias, double epsilon) {
  STITCHJIT_OP(LayerNorm(in(x), in.Optional(weight), in.Optional(bias), epsilon));
}

sj_tensor* sj_rms_norm(sj_scope* s, const sj_tensor* x, const sj_tensor* weight, double epsilon) {
  STITCHJIT_OP(RmsNorm(in(x), in.Optional(weight), epsilon));
}

sj_tensor* sj_embedding(sj_scope* s, const sj_tensor* indices, const sj_tensor* weight) {
  STITCHJIT_OP(Embedding(in(indices), in(weight)));
}

sj_tensor* sj_attention(sj_scope* s, const sj_tensor* query, const sj_tensor* key,
                        const sj_tensor* value, const sj_tensor* mask, bool causal) {
  STITCHJIT_OP(Attention(in(query), in(key), in(value), in.Optional(mask), causal));
}

sj_tensor* sj_cross_entropy(sj_scope* s, const sj_tensor* logits, const sj_tensor* labels) {
  STITCHJIT_OP(CrossEntropy(in(logits), in(labels)));
}

sj_tensor* sj_binary_cross_entropy_with_logits(sj_scope* s, const sj_tensor* logits,
                                               const sj_tensor* targets) {
  STITCHJIT_OP(BinaryCrossEntropy(in(logits), in(targets)));
}
