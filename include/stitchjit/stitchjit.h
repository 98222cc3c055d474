/* stitchjit: a trace JIT for tensors. An op on small tensors runs when it is called. Others are
 * recorded, and are fused, compiled and run when a result is needed.
 *
 * This is the C99 interface. Start with core.h, which states the rules that every call follows. */
#ifndef STITCHJIT_STITCHJIT_H_
#define STITCHJIT_STITCHJIT_H_

#include <stitchjit/constants.h>
#include <stitchjit/convolution.h>
#include <stitchjit/core.h>
#include <stitchjit/custom.h>
#include <stitchjit/distributed.h>
#include <stitchjit/elementwise.h>
#include <stitchjit/exchange.h>
#include <stitchjit/exports.h>
#include <stitchjit/linalg.h>
#include <stitchjit/loops.h>
#include <stitchjit/nn.h>
#include <stitchjit/onnx.h>
#include <stitchjit/ops.h>
#include <stitchjit/programs.h>
#include <stitchjit/training.h>
#include <stitchjit/views.h>

#endif /* STITCHJIT_STITCHJIT_H_ */
