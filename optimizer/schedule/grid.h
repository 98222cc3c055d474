// Schedules for SIMT devices: which threads take which elements.
//
// Threads come in blocks of kThreadsPerBlock, and a block is divided into teams. The size of a team
// is a power of two that is computed at replay, so the same kernel can give each row a thread, a
// warp or a block. That size depends on the row's length alone, so fusion never reorders a sum.
//
// Each form of grid has a `count` of items, and may divide each item into `parts`:
//
//   Form           A team takes                               count      parts of each
//   rows           a row, or with one pass a part of one      teams      row
//   combines       an element, and shares out its partials    elements
//   tiles          (a block) a square, through shared memory  rows       row
//   scan           a part of a line, a strip for each thread  lines      line
//   sort           a part of a row, an element each           rows       row
//   sorted writes  the same, for the one row of all targets   targets    row
//   matmul         (a block) a tile of the result                        row
#pragma once

#include "optimizer/facts/device_facts.h"
#include "optimizer/schedule/arrangement.h"

namespace stitchjit::optimizer {

inline constexpr int kBlockBits = 8;
inline constexpr int64_t kThreadsPerBlock = 1 << kBlockBits;

// With narrow dtypes, one thread does the work of two or four, so that its vector fills this.
inline constexpr int kAccessBytes = 16;

inline constexpr int64_t kMaxSharedBytes = 32 << 10;  // Of a block.

// A tile's pitch is one more than its side, so that reading a column causes no bank conflict.
inline constexpr int64_t kTileSide = 32;
inline constexpr int64_t kTilePitch = kTileSide + 1;

// For a matmul with `rows` in each matrix, and `elements` in all.
void ChooseBlockTile(ir::DType dtype, const Polynomial& rows, const Polynomial& elements,
                     SizeClass& size_class, Contraction& contraction);

// Gives the kernel its grid, and the call its blocks of threads.
void ArrangeThreads(const KernelDraft& draft);

// Gives each launch with several calls a kernel that takes them in one call of the driver.
void BatchCalls(Schedule& schedule, const DeviceFacts& device);

}  // namespace stitchjit::optimizer
