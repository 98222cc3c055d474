#include "jit/native/dialect.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicsAMDGPU.h>
#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/IR/Module.h>

#include "absl/strings/str_cat.h"
#include "devices/gpu/protocol.h"
#include "ir/error.h"

namespace stitchjit::jit::native {
namespace {

using devices::gpu::kThreadsPerBlock;
using devices::gpu::LaunchHeader;
using llvm::IRBuilderBase;
using llvm::Type;
using llvm::Value;
using loop::Opcode;
namespace Intrinsic = llvm::Intrinsic;

static_assert(std::string_view(kEntryName) == devices::gpu::kKernelName);

llvm::Function* Declare(llvm::Module& module, llvm::ArrayRef<Type*> parameters) {
  llvm::Function* const function = llvm::Function::Create(
      llvm::FunctionType::get(Type::getVoidTy(module.getContext()), parameters, false),
      llvm::Function::ExternalLinkage, kEntryName, module);
  function->setDoesNotThrow();
  return function;
}

// The signature is devices::cpu::KernelFunction.
class CpuDialect final : public Dialect {
 public:
  CpuDialect(const Target& target, llvm::Module& module) {
    Type* const word = Type::getInt64Ty(module.getContext());
    Type* const pointer = llvm::PointerType::get(module.getContext(), 0);
    function_ = Declare(module, {pointer, word, word, word, word, pointer, word});
    const std::string width = std::to_string(8 * target.facts.vector_bytes);
    function_->addFnAttr("prefer-vector-width", width);
    function_->addFnAttr("min-legal-vector-width", width);
  }

  llvm::Function* function() const override { return function_; }
  unsigned table_space() const override { return 0; }

  Value* Emit(const loop::Instruction& instruction, Type* type, Value* operand,
              IRBuilderBase& b) override {
    const int64_t number = instruction.immediate;
    if (instruction.opcode == Opcode::kBound) return function_->getArg(number < 4 ? 1 + number : 6);
    if (instruction.opcode == Opcode::kScratch)
      return b.CreatePtrAdd(function_->getArg(5), operand);
    if (instruction.opcode > Opcode::kPointer) Unreachable("a CPU has no blocks of threads");
    return b.CreateLoad(instruction.opcode == Opcode::kPointer ? b.getPtrTy() : type,
                        b.CreateConstGEP1_64(b.getInt64Ty(), function_->getArg(0), number));
  }

 private:
  llvm::Function* function_;
};

// The kernel's one parameter is the array of words that devices/gpu/protocol.h describes. NVPTX and
// AMDGPU give their address spaces the same numbers.
class GpuDialect : public Dialect {
 public:
  llvm::Function* function() const final { return function_; }
  unsigned table_space() const final { return kConstant; }

  Value* Emit(const loop::Instruction& instruction, Type* type, Value* operand,
              IRBuilderBase& b) final {
    const int64_t number = instruction.immediate;
    const auto word = [&](Value* index) {
      return b.CreateLoad(b.getInt64Ty(),
                          b.CreateInBoundsGEP(b.getInt64Ty(), function_->getArg(0), index));
    };
    const auto argument = [&] {
      Value* const call = operand ? b.CreateTrunc(operand, b.getInt32Ty()) : b.getInt32(0);
      return word(b.CreateAdd(b.CreateMul(call, b.getInt32(record_)),
                              b.getInt32(LaunchHeader::kWords + 1 + number)));
    };
    switch (instruction.opcode) {
      case Opcode::kBound:
        return word(b.getInt32(number));
      case Opcode::kArgument:
        return b.CreateBitCast(b.CreateTrunc(argument(), b.getIntNTy(type->getScalarSizeInBits())),
                               type);
      case Opcode::kPointer:
        return b.CreateIntToPtr(argument(), b.getPtrTy(kGlobal));
      case Opcode::kScratch:
        return b.CreatePtrAdd(
            b.CreateIntToPtr(word(b.getInt32(LaunchHeader::kScratch)), b.getPtrTy(kGlobal)),
            operand);
      case Opcode::kThread:
        return b.CreateZExt(Thread(b), type);
      case Opcode::kBlock:
        return b.CreateZExt(Block(b), type);
      case Opcode::kShared:
        return Shared(llvm::ArrayType::get(type, number));
      case Opcode::kBarrier:
        return Barrier(b);
      default:
        return Exchange(b, operand, static_cast<int>(number));
    }
  }

 protected:
  static constexpr unsigned kGlobal = 1, kShared = 3, kConstant = 4;

  GpuDialect(const Target& target, const loop::Parameters& parameters, llvm::Module& module,
             unsigned parameter_space, llvm::Attribute::AttrKind passing)
      : warp_(target.warp),
        record_(static_cast<int>(parameters.is_pointer.size()) + 1),
        function_(Declare(module, llvm::PointerType::get(module.getContext(), parameter_space))) {
    llvm::LLVMContext& context = module.getContext();
    Type* const words = llvm::ArrayType::get(Type::getInt64Ty(context),
                                             LaunchHeader::kWords + parameters.calls * record_);
    function_->addParamAttr(0, llvm::Attribute::get(context, passing, words));
    function_->addParamAttr(0, llvm::Attribute::getWithAlignment(context, llvm::Align(8)));
    function_->setConvergent();
  }

  int warp() const { return warp_; }
  virtual Value* Thread(IRBuilderBase& b) = 0;
  virtual Value* Block(IRBuilderBase& b) = 0;
  virtual Value* Barrier(IRBuilderBase& b) = 0;
  virtual Value* Exchange(IRBuilderBase& b, Value* word, int distance) = 0;

 private:
  Value* Shared(Type* array) {
    llvm::Module& module = *function_->getParent();
    auto* const memory = new llvm::GlobalVariable(  // The module owns it.
        module, array, false, llvm::GlobalValue::InternalLinkage, llvm::PoisonValue::get(array),
        absl::StrCat("shared", module.global_size()), nullptr, llvm::GlobalValue::NotThreadLocal,
        kShared);
    memory->setAlignment(llvm::Align(16));
    return memory;
  }

  int warp_;
  int record_;  // How many words each call has.
  llvm::Function* function_;
};

class NvidiaDialect final : public GpuDialect {
 public:
  NvidiaDialect(const Target& target, const loop::Parameters& parameters, llvm::Module& module)
      : GpuDialect(target, parameters, module, 0, llvm::Attribute::ByVal) {
    function()->setCallingConv(llvm::CallingConv::PTX_Kernel);
    function()->addFnAttr("nvvm.maxntid", std::to_string(kThreadsPerBlock));
  }

 private:
  Value* Thread(IRBuilderBase& b) override {
    return b.CreateIntrinsic(Intrinsic::nvvm_read_ptx_sreg_tid_x, {});
  }
  Value* Block(IRBuilderBase& b) override {
    return b.CreateIntrinsic(Intrinsic::nvvm_read_ptx_sreg_ctaid_x, {});
  }
  Value* Barrier(IRBuilderBase& b) override {
    return b.CreateIntrinsic(Intrinsic::nvvm_barrier_cta_sync_aligned_all, {b.getInt32(0)});
  }
  Value* Exchange(IRBuilderBase& b, Value* word, int distance) override {
    return b.CreateIntrinsic(Intrinsic::nvvm_shfl_sync_bfly_i32,
                             {b.getInt32(~0U), word, b.getInt32(distance), b.getInt32(warp() - 1)});
  }
};

class AmdDialect final : public GpuDialect {
 public:
  AmdDialect(const Target& target, const loop::Parameters& parameters, llvm::Module& module)
      : GpuDialect(target, parameters, module, kConstant, llvm::Attribute::ByRef) {
    // Later versions need a runtime newer than ROCm 6.0.
    module.addModuleFlag(llvm::Module::Error, "amdhsa_code_object_version", 500);
    function()->setCallingConv(llvm::CallingConv::AMDGPU_KERNEL);
    function()->setVisibility(llvm::GlobalValue::ProtectedVisibility);
    function()->addFnAttr("amdgpu-flat-work-group-size",
                          absl::StrCat(kThreadsPerBlock, ",", kThreadsPerBlock));
    function()->addFnAttr("uniform-work-group-size", "true");
    // LLVM infers these attributes in an IR pass, and we run none.
    for (const char* const input :
         {"implicitarg-ptr", "dispatch-ptr", "dispatch-id", "queue-ptr", "hostcall-ptr", "heap-ptr",
          "default-queue", "completion-action", "multigrid-sync-arg", "lds-kernel-id",
          "workgroup-id-y", "workgroup-id-z", "workitem-id-y", "workitem-id-z"}) {
      function()->addFnAttr(absl::StrCat("amdgpu-no-", input));
    }
  }

 private:
  Value* Thread(IRBuilderBase& b) override {
    return b.CreateIntrinsic(Intrinsic::amdgcn_workitem_id_x, {});
  }
  Value* Block(IRBuilderBase& b) override {
    return b.CreateIntrinsic(Intrinsic::amdgcn_workgroup_id_x, {});
  }
  Value* Barrier(IRBuilderBase& b) override {
    const llvm::SyncScope::ID block = b.getContext().getOrInsertSyncScopeID("workgroup");
    b.CreateFence(llvm::AtomicOrdering::Release, block);
    b.CreateIntrinsic(Intrinsic::amdgcn_s_barrier, {});
    return b.CreateFence(llvm::AtomicOrdering::Acquire, block);
  }
  // ds_bpermute takes a byte address, which is four times the lane.
  Value* Exchange(IRBuilderBase& b, Value* word, int distance) override {
    Value* const lane = b.CreateAnd(b.CreateXor(Thread(b), distance), warp() - 1);
    return b.CreateIntrinsic(Intrinsic::amdgcn_ds_bpermute, {b.CreateShl(lane, 2), word});
  }
};

}  // namespace

std::unique_ptr<Dialect> Dialect::Create(const Target& target, const loop::Parameters& parameters,
                                         llvm::Module& module) {
  if (module.getTargetTriple().isNVPTX())
    return std::make_unique<NvidiaDialect>(target, parameters, module);
  if (module.getTargetTriple().isAMDGCN())
    return std::make_unique<AmdDialect>(target, parameters, module);
  return std::make_unique<CpuDialect>(target, module);
}

}  // namespace stitchjit::jit::native
