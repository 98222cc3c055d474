// The loop IR: typed scalar and vector instructions in structured loops, close enough to a machine
// that a renderer translates it one instruction at a time.
//
// No instruction checks its operands. Lowering must ensure that no divisor is zero, no shift is too
// long and no conversion overflows.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "ir/dtype.h"

namespace stitchjit::jit::loop {

// The dtype says whether an integer is signed. Bool is a predicate, which cannot be in memory.
struct Type {
  ir::DType dtype = ir::DType::kI64;
  int lanes = 1;

  bool operator==(const Type&) const = default;
};

// clang-format off
#define STITCHJIT_LOOP_OPCODES(X)                                                                 \
  X(Constant)   /* The bits `immediate` in every lane. */                                         \
  X(Bound)      /* Launch word `immediate`: a CPU tile's bound, or a GPU's header word. */        \
  X(Argument)   /* (optional call): the low bits of that call's argument `immediate`. */          \
  X(Pointer)    /* (optional call): that call's argument `immediate`, as a pointer. */            \
  X(Scratch)    /* (offset in bytes): a pointer into scratch, which a GPU's threads share. */     \
  X(Table)      /* A pointer to the 64-bit words of list `immediate`. */                          \
  X(Add) X(Sub) X(Mul) X(Div) X(Rem) X(And) X(Or) X(Xor) X(Shl) X(Shr)                            \
  X(MulHigh)    /* The upper half of an unsigned product. */                                      \
  X(Min) X(Max) /* On floats, NaN propagates, and -0 is less than +0. */                          \
  X(Neg) X(Abs) X(Sqrt) X(Floor) X(Ceil) X(Trunc) X(Round) X(CopySign)                            \
  X(Fma)        /* Rounds once. */                                                                \
  X(MulAdd)     /* An Fma if the target has a fast one, and otherwise a Mul and an Add. */        \
  X(Eq) X(Ne) X(Lt) X(Le) X(Select)                                                               \
  X(Convert) X(Bitcast)                                                                           \
  X(Splat)                                                                                        \
  X(LaneIds)    /* 0, 1, 2... */                                                                  \
  X(Shuffle)    /* (a, b): picks from their concatenation by the list `immediate`. */             \
  X(Extract)    /* (vector, lane) */                                                              \
  X(Insert)     /* (vector, lane, scalar) */                                                      \
  X(Any)                                                                                          \
  X(Load)       /* (pointer, offset, optional mask). A vector of offsets gathers. */              \
  X(Store)      /* (pointer, offset, value, optional mask). A vector of offsets scatters. */      \
  X(Stream)     /* (pointer, offset, vector): an aligned, non-temporal store. */                  \
  X(Fence)      /* Makes non-temporal stores visible to other threads. */                         \
  X(Prefetch)   /* (pointer, offset). The address need not be valid. */                           \
  X(Thread) X(Block) /* This thread's index in its block, and the block's index. */               \
  X(Shared)     /* A pointer to `immediate` elements of shared memory. Valid in any scope. */     \
  X(Barrier)    /* Synchronises a block's threads, and their shared memory. */                    \
  X(Exchange)   /* (u32): a warp shuffle, from the thread with index `Thread ^ immediate`. */     \
  X(IsAligned)  /* (pointer, offset in bytes): whether the sum is aligned to `immediate`. */      \
  X(Variable) X(Get) X(Set)                                                                       \
  X(For)        /* (begin, end) in steps of `immediate`; its value is the counter. */             \
  X(If) X(Else)                                                                                   \
  X(End)
// clang-format on

enum class Opcode : uint8_t {
#define X(name) k##name,
  STITCHJIT_LOOP_OPCODES(X)
#undef X
};

using InstructionId = int32_t;
inline constexpr InstructionId kAbsent = -1;

struct Instruction {
  Opcode opcode;
  Type type;  // The type of the result, or of the value that is stored.
  std::array<InstructionId, 4> operands = {kAbsent, kAbsent, kAbsent, kAbsent};
  int64_t immediate = 0;
};

// The immediate of a load or store whose vector is aligned to its size.
inline constexpr int64_t kAligned = 1;
// The immediate of an If whose condition hardly ever holds.
inline constexpr int64_t kRare = 1;

// The signature of a SIMT kernel; see devices/gpu/protocol.h.
struct Parameters {
  int calls = 0;                 // How many calls one launch can batch.
  std::vector<bool> is_pointer;  // By argument.
};

// A value may be used until the End of the For or If that it is in.
struct Function {
  std::vector<Instruction> instructions;
  std::vector<std::vector<uint64_t>> lists;  // The constants of Shuffle and Table.
  Parameters parameters;

  std::string ToString() const;
};

}  // namespace stitchjit::jit::loop
