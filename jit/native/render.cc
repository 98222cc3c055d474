#include "jit/native/render.h"

#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Local.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

#include <bit>
#include <vector>

#include "ir/error.h"
#include "jit/native/dialect.h"

namespace stitchjit::jit::native {
namespace {

using ir::DType;
using llvm::BasicBlock;
using llvm::Value;
using loop::Instruction;
using loop::Opcode;
namespace Intrinsic = llvm::Intrinsic;

template <typename T>
T ByKind(DType dtype, T for_float, T for_signed, T for_unsigned) {
  return IsFloat(dtype) ? for_float : IsSigned(dtype) ? for_signed : for_unsigned;
}

class Renderer {
 public:
  Renderer(const loop::Function& source, const Target& target, llvm::Module& module)
      : source_(source),
        module_(module),
        b_(module.getContext()),
        dialect_(Dialect::Create(target, source.parameters, module)),
        function_(dialect_->function()),
        converts_wide_integers_(!module.getTargetTriple().isX86() ||
                                target.features.find("+avx512dq") != std::string::npos) {
    b_.SetInsertPoint(NewBlock());
  }

  llvm::Function* Run() && {
    for (const Instruction& instruction : source_.instructions)
      values_.push_back(Emit(instruction));
    b_.CreateRetVoid();
    llvm::DominatorTree dominators(*function_);
    llvm::PromoteMemToReg(variables_, dominators);
    RemoveUnusedValues();
    return function_;
  }

 private:
  // An open For or If.
  struct Region {
    BasicBlock* exit;
    llvm::PHINode* counter = nullptr;
    Value* end = nullptr;
    int64_t step = 0;
  };

  BasicBlock* NewBlock() { return BasicBlock::Create(b_.getContext(), "", function_); }

  llvm::Type* TypeOf(loop::Type type) {
    llvm::Type* const element = type.dtype == DType::kBool  ? b_.getInt1Ty()
                                : type.dtype == DType::kF16 ? b_.getHalfTy()
                                : type.dtype == DType::kF32 ? b_.getFloatTy()
                                : type.dtype == DType::kF64 ? b_.getDoubleTy()
                                                            : b_.getIntNTy(BitWidth(type.dtype));
    return type.lanes == 1 ? element : llvm::FixedVectorType::get(element, type.lanes);
  }

  Value* Emit(const Instruction& instruction) {
    const auto& [opcode, type, operands, immediate] = instruction;
    std::array<Value*, 4> in = {};
    for (size_t i = 0; i < in.size(); ++i) {
      if (operands[i] != loop::kAbsent) in[i] = values_[operands[i]];
    }
    const DType from = in[0] ? source_.instructions[operands[0]].type.dtype : type.dtype;
    llvm::Type* const result = TypeOf(type);
    const auto binary = [&](auto f, auto s, auto u) {
      return b_.CreateBinOp(ByKind(from, f, s, u), in[0], in[1]);
    };
    const auto compare = [&](auto f, auto s, auto u) {
      return b_.CreateCmp(ByKind(from, f, s, u), in[0], in[1]);
    };
    const auto call = [&](Intrinsic::ID id, size_t arity) {
      return b_.CreateIntrinsic(id, {result}, llvm::ArrayRef(in.data(), arity));
    };
    using I = llvm::Instruction;
    using C = llvm::CmpInst;
    switch (opcode) {
        // clang-format off
      case Opcode::kConstant: return Constant(type, immediate);
      case Opcode::kBound: case Opcode::kArgument: case Opcode::kPointer: case Opcode::kScratch:
      case Opcode::kThread: case Opcode::kBlock: case Opcode::kShared: case Opcode::kBarrier:
      case Opcode::kExchange: return dialect_->Emit(instruction, result, in[0], b_);
      case Opcode::kIsAligned: return IsAligned(in[0], in[1], immediate);
      case Opcode::kTable: return Table(source_.lists[immediate]);
      case Opcode::kAdd: return binary(I::FAdd, I::Add, I::Add);
      case Opcode::kSub: return binary(I::FSub, I::Sub, I::Sub);
      case Opcode::kMul: return binary(I::FMul, I::Mul, I::Mul);
      case Opcode::kDiv: return IsFloat(from) ? FloatDivide(in[0], in[1]) : binary(I::FDiv, I::SDiv, I::UDiv);
      case Opcode::kRem: return binary(I::FRem, I::SRem, I::URem);
      case Opcode::kAnd: return b_.CreateAnd(in[0], in[1]);
      case Opcode::kOr: return b_.CreateOr(in[0], in[1]);
      case Opcode::kXor: return b_.CreateXor(in[0], in[1]);
      case Opcode::kShl: return b_.CreateShl(in[0], in[1]);
      case Opcode::kShr: return binary(I::LShr, I::AShr, I::LShr);
      case Opcode::kMulHigh: return MulHigh(in[0], in[1]);
      case Opcode::kMin: return call(ByKind(from, Intrinsic::minimum, Intrinsic::smin, Intrinsic::umin), 2);
      case Opcode::kMax: return call(ByKind(from, Intrinsic::maximum, Intrinsic::smax, Intrinsic::umax), 2);
      case Opcode::kNeg: return IsFloat(from) ? b_.CreateFNeg(in[0]) : b_.CreateNeg(in[0]);
      case Opcode::kAbs:
        if (IsFloat(from)) return call(Intrinsic::fabs, 1);
        return b_.CreateBinaryIntrinsic(Intrinsic::abs, in[0], b_.getFalse());
      case Opcode::kSqrt: return call(Intrinsic::sqrt, 1);
      case Opcode::kFloor: return call(Intrinsic::floor, 1);
      case Opcode::kCeil: return call(Intrinsic::ceil, 1);
      case Opcode::kTrunc: return call(Intrinsic::trunc, 1);
      case Opcode::kRound: return call(Intrinsic::nearbyint, 1);
      case Opcode::kCopySign: return call(Intrinsic::copysign, 2);
      case Opcode::kFma: return call(Intrinsic::fma, 3);
      case Opcode::kMulAdd:
        if (IsFloat(from)) return call(Intrinsic::fmuladd, 3);
        return b_.CreateAdd(b_.CreateMul(in[0], in[1]), in[2]);
      case Opcode::kEq: return compare(C::FCMP_OEQ, C::ICMP_EQ, C::ICMP_EQ);
      case Opcode::kNe: return compare(C::FCMP_UNE, C::ICMP_NE, C::ICMP_NE);
      case Opcode::kLt: return compare(C::FCMP_OLT, C::ICMP_SLT, C::ICMP_ULT);
      case Opcode::kLe: return compare(C::FCMP_OLE, C::ICMP_SLE, C::ICMP_ULE);
      case Opcode::kSelect: return b_.CreateSelect(in[0], in[1], in[2]);
      case Opcode::kConvert: return Convert(in[0], from, type);
      case Opcode::kBitcast: return b_.CreateBitCast(in[0], result);
      case Opcode::kSplat: return b_.CreateVectorSplat(type.lanes, in[0]);
      case Opcode::kLaneIds: return b_.CreateStepVector(result);
      case Opcode::kShuffle: return Shuffle(in[0], in[1], source_.lists[immediate]);
      case Opcode::kExtract: return b_.CreateExtractElement(in[0], in[1]);
      case Opcode::kInsert: return b_.CreateInsertElement(in[0], in[2], in[1]);
      case Opcode::kAny: return b_.CreateOrReduce(in[0]);
      case Opcode::kLoad: return Load(instruction, Address(type, in[0], in[1]), in[2]);
      case Opcode::kStore: return Store(instruction, in[2], Address(type, in[0], in[1]), in[3]);
      case Opcode::kStream: return Stream(in[2], Address(type, in[0], in[1]));
      case Opcode::kFence: return b_.CreateFence(llvm::AtomicOrdering::SequentiallyConsistent);
      case Opcode::kPrefetch: return Prefetch(Address(type, in[0], in[1]));
      case Opcode::kVariable: return Variable(result);
      case Opcode::kGet: return b_.CreateLoad(result, in[0]);
      case Opcode::kSet: return b_.CreateStore(in[1], in[0]);
      case Opcode::kFor: return BeginFor(in[0], in[1], immediate);
      case Opcode::kIf: return BeginIf(in[0], immediate == loop::kRare);
      case Opcode::kElse: return Else();
      case Opcode::kEnd: return End();
        // clang-format on
    }
    Unreachable("unknown loop IR opcode");
  }

  Value* Constant(loop::Type type, int64_t bits) {
    llvm::Type* const result = TypeOf(type);
    llvm::Type* const word = result->getWithNewType(b_.getIntNTy(result->getScalarSizeInBits()));
    return b_.CreateBitCast(llvm::ConstantInt::get(word, static_cast<uint64_t>(bits)), result);
  }

  Value* IsAligned(Value* pointer, Value* bytes, int64_t alignment) {
    Value* const address = b_.CreateAdd(b_.CreatePtrToInt(pointer, b_.getInt32Ty()),
                                        b_.CreateTrunc(bytes, b_.getInt32Ty()));
    return b_.CreateIsNull(b_.CreateAnd(address, alignment - 1));
  }

  Value* Table(const std::vector<uint64_t>& words) {
    llvm::Constant* const data = llvm::ConstantDataArray::get(b_.getContext(), words);
    return new llvm::GlobalVariable(module_, data->getType(), true,  // The module owns it.
                                    llvm::GlobalValue::PrivateLinkage, data, "table", nullptr,
                                    llvm::GlobalValue::NotThreadLocal, dialect_->table_space());
  }

  // If LLVM 22 can prove that both vectors are zero, it folds 0/0 to zero instead of NaN. The fence
  // hides the divisor from that analysis, and costs no instruction.
  Value* FloatDivide(Value* x, Value* y) {
    const auto* const constant = llvm::dyn_cast<llvm::Constant>(y);
    const bool exposed = y->getType()->isVectorTy() && (!constant || constant->isZeroValue());
    return b_.CreateFDiv(x, exposed ? b_.CreateArithmeticFence(y, y->getType()) : y);
  }

  Value* MulHigh(Value* x, Value* y) {
    llvm::Type* const wide = x->getType()->getExtendedType();
    Value* const product = b_.CreateMul(b_.CreateZExt(x, wide), b_.CreateZExt(y, wide));
    return b_.CreateTrunc(b_.CreateLShr(product, x->getType()->getScalarSizeInBits()),
                          x->getType());
  }

  Value* Convert(Value* x, DType from, loop::Type to) {
    llvm::Type* const type = TypeOf(to);
    if (from == DType::kI64 && to.dtype == DType::kF64 && to.lanes > 1 && !converts_wide_integers_)
      return ConvertByHalves(x, type);
    return b_.CreateCast(llvm::CastInst::getCastOpcode(x, IsSigned(from), type, IsSigned(to.dtype)),
                         x, type);
  }

  // LLVM would convert each lane by itself, where it has a vector form for unsigned integers. Each
  // half is put in the significand of a power of two. Only the final sum rounds.
  Value* ConvertByHalves(Value* x, llvm::Type* type) {
    Value* const low = b_.CreateOr(b_.CreateAnd(x, UINT32_MAX), std::bit_cast<uint64_t>(0x1p52));
    Value* const high =
        b_.CreateXor(b_.CreateLShr(x, 32), std::bit_cast<uint64_t>(0x1p84 + 0x1p63));
    Value* const bias = llvm::ConstantFP::get(type, 0x1p84 + 0x1p63 + 0x1p52);
    return b_.CreateFAdd(b_.CreateFSub(b_.CreateBitCast(high, type), bias),
                         b_.CreateBitCast(low, type));
  }

  Value* Shuffle(Value* x, Value* y, const std::vector<uint64_t>& lanes) {
    return b_.CreateShuffleVector(x, y, std::vector<int>(lanes.begin(), lanes.end()));
  }

  // Lowering puts the fastest-varying term of an offset last. Adding the other terms to the pointer
  // first lets LLVM hoist them out of the loop, and fit the last into an addressing mode.
  Value* Address(loop::Type type, Value* pointer, Value* offset) {
    const auto* const sum = llvm::dyn_cast<llvm::BinaryOperator>(offset);
    if (sum && sum->getOpcode() == llvm::Instruction::Add && !offset->getType()->isVectorTy()) {
      pointer = Address(type, pointer, sum->getOperand(0));
      offset = sum->getOperand(1);
    }
    return b_.CreateGEP(TypeOf({type.dtype}), pointer, offset);
  }

  // Unless it is marked kAligned, an access is aligned only to its element size.
  static llvm::Align AlignmentOf(const Instruction& access) {
    return llvm::Align(uint64_t{1} * ByteWidth(access.type.dtype) *
                       (access.immediate == loop::kAligned ? access.type.lanes : 1));
  }

  Value* Load(const Instruction& load, Value* address, Value* mask) {
    llvm::Type* const type = TypeOf(load.type);
    Value* const zero = llvm::Constant::getNullValue(type);
    if (address->getType()->isVectorTy()) {
      return b_.CreateMaskedGather(type, address, AlignmentOf(load), mask, zero);
    }
    if (mask) return b_.CreateMaskedLoad(type, address, AlignmentOf(load), mask, zero);
    return b_.CreateAlignedLoad(type, address, AlignmentOf(load));
  }

  Value* Store(const Instruction& store, Value* value, Value* address, Value* mask) {
    const llvm::Align alignment = AlignmentOf(store);
    if (address->getType()->isVectorTy())
      return b_.CreateMaskedScatter(value, address, alignment, mask);
    if (mask) return b_.CreateMaskedStore(HideNarrowing(value), address, alignment, mask);
    return b_.CreateAlignedStore(value, address, alignment);
  }

  // For AVX-512, LLVM 22 merges a truncation into a masked store. If it then proves that just one
  // lane is active, it stores that lane at the untruncated width. An arithmetic fence hides the
  // truncation. It accepts only floats, hence the bitcasts.
  Value* HideNarrowing(Value* x) {
    llvm::Type* const type = x->getType();
    if (!module_.getTargetTriple().isX86() || !type->isIntOrIntVectorTy()) return x;
    const uint64_t bits = type->getPrimitiveSizeInBits();
    llvm::Type* const floats = llvm::FixedVectorType::get(b_.getFloatTy(), bits / 32);
    return b_.CreateBitCast(b_.CreateArithmeticFence(b_.CreateBitCast(x, floats), floats), type);
  }

  Value* Stream(Value* value, Value* address) {
    const uint64_t bytes = module_.getDataLayout().getTypeStoreSize(value->getType());
    llvm::StoreInst* const store =
        b_.CreateAlignedStore(value, address, llvm::Align(std::min<uint64_t>(bytes, 64)));
    store->setMetadata(
        llvm::LLVMContext::MD_nontemporal,
        llvm::MDNode::get(b_.getContext(), llvm::ConstantAsMetadata::get(b_.getInt32(1))));
    return store;
  }

  // The constants mean: for reading, into the L2 cache, as data.
  Value* Prefetch(Value* address) {
    return b_.CreateIntrinsic(Intrinsic::prefetch, {b_.getPtrTy()},
                              {address, b_.getInt32(0), b_.getInt32(2), b_.getInt32(1)});
  }

  Value* Variable(llvm::Type* type) {
    BasicBlock& entry = function_->getEntryBlock();
    return variables_.emplace_back(llvm::IRBuilder<>(&entry, entry.begin()).CreateAlloca(type));
  }

  // Emits the loop in rotated form: one test on entry, and one at the bottom.
  Value* BeginFor(Value* begin, Value* end, int64_t step) {
    BeginIf(b_.CreateICmpSLT(begin, end));
    BasicBlock* const preheader = b_.GetInsertBlock();
    BasicBlock* const body = NewBlock();
    b_.CreateBr(body);
    b_.SetInsertPoint(body);
    Region& region = open_.back();
    region = {region.exit, b_.CreatePHI(b_.getInt64Ty(), 2), end, step};
    region.counter->addIncoming(begin, preheader);
    return region.counter;
  }

  Value* BeginIf(Value* condition, bool is_rare = false) {
    BasicBlock* const body = NewBlock();
    open_.push_back({NewBlock()});
    b_.CreateCondBr(
        condition, body, open_.back().exit,
        is_rare ? llvm::MDBuilder(b_.getContext()).createUnlikelyBranchWeights() : nullptr);
    b_.SetInsertPoint(body);
    return nullptr;
  }

  // The If's exit block becomes the else branch, and the If gets a new exit.
  Value* Else() {
    BasicBlock* const otherwise = std::exchange(open_.back().exit, NewBlock());
    b_.CreateBr(open_.back().exit);
    otherwise->moveAfter(b_.GetInsertBlock());
    b_.SetInsertPoint(otherwise);
    return nullptr;
  }

  Value* End() {
    const auto [exit, counter, end, step] = open_.back();
    open_.pop_back();
    if (counter) {
      Value* const next = b_.CreateNSWAdd(counter, b_.getInt64(step));
      counter->addIncoming(next, b_.GetInsertBlock());
      b_.CreateCondBr(b_.CreateICmpSLT(next, end), counter->getParent(), exit);
    } else {
      b_.CreateBr(exit);
    }
    exit->moveAfter(b_.GetInsertBlock());
    b_.SetInsertPoint(exit);
    return nullptr;
  }

  // Lowering emits some values that turn out to be dead, and no IR pass runs to remove them.
  void RemoveUnusedValues() {
    for (BasicBlock& block : llvm::reverse(*function_)) {
      for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::reverse(block))) {
        if (llvm::isInstructionTriviallyDead(&instruction)) instruction.eraseFromParent();
      }
    }
  }

  const loop::Function& source_;
  llvm::Module& module_;
  llvm::IRBuilder<> b_;
  std::unique_ptr<Dialect> dialect_;
  llvm::Function* function_;
  const bool converts_wide_integers_;  // Whether one instruction converts a vector of i64 to f64.
  std::vector<Value*> values_;
  std::vector<llvm::AllocaInst*> variables_;
  std::vector<Region> open_;
};

}  // namespace

llvm::Function* Render(const loop::Function& function, const Target& target, llvm::Module& module) {
  return Renderer(function, target, module).Run();
}

}  // namespace stitchjit::jit::native
