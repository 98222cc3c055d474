// The parts of rendering that differ between LLVM's targets: the kernel's signature, and the
// instructions that read its parameters or communicate between threads.
#pragma once

#include <memory>

#include "jit/loop/function.h"
#include "jit/loop/target.h"

namespace llvm {
class Function;
class IRBuilderBase;
class Module;
class Type;
class Value;
}  // namespace llvm

namespace stitchjit::jit::native {

inline constexpr char kEntryName[] = "stitchjit_kernel";

class Dialect {
 public:
  // Declares the function kEntryName in `module`.
  static std::unique_ptr<Dialect> Create(const Target& target, const loop::Parameters& parameters,
                                         llvm::Module& module);
  virtual ~Dialect() = default;

  virtual llvm::Function* function() const = 0;
  virtual unsigned table_space() const = 0;  // The address space of constant tables.
  // Renders the opcodes kBound to kScratch, and kThread to kExchange. `operand` may be null.
  virtual llvm::Value* Emit(const loop::Instruction& instruction, llvm::Type* type,
                            llvm::Value* operand, llvm::IRBuilderBase& b) = 0;
};

}  // namespace stitchjit::jit::native
