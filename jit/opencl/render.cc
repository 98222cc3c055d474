#include "jit/opencl/render.h"

#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/substitute.h"
#include "devices/gpu/protocol.h"
#include "devices/opencl/source.h"
#include "ir/error.h"

namespace stitchjit::jit::opencl {
namespace {

using absl::StrAppend;
using absl::StrCat;
using devices::gpu::LaunchHeader;
using ir::DType;
using loop::Instruction;
using loop::InstructionId;
using loop::kAbsent;
using loop::Opcode;

std::string Name(loop::Type type) {
  constexpr const char* kNames[] = {"",       "bool", "char",  "short", "int", "long",  "uchar",
                                    "ushort", "uint", "ulong", "",      "",    "float", "double"};
  return StrCat(kNames[static_cast<int>(type.dtype)], type.lanes > 1 ? StrCat(type.lanes) : "");
}

// In these patterns, $0 to $2 are the operands and $3 is the result's type. $4 is uint or ulong, in
// which arithmetic wraps and C applies no promotion.
const char* FloatPattern(Opcode opcode, bool widens) {
  switch (opcode) {
      // clang-format off
    case Opcode::kAdd: return "$0 + $1";
    case Opcode::kSub: return "$0 - $1";
    case Opcode::kMul: return "$0 * $1";
    case Opcode::kDiv: return widens ? "(float)((double)$0 / (double)$1)" : "$0 / $1";
    case Opcode::kSqrt: return widens ? "(float)sqrt((double)$0)" : "sqrt($0)";
    case Opcode::kMin: return "$0 < $1 ? $0 : $1 < $0 ? $1 : $0 == $1 ? as_$3(as_$4($0) | as_$4($1)) : $0 + $1";
    case Opcode::kMax: return "$0 > $1 ? $0 : $1 > $0 ? $1 : $0 == $1 ? as_$3(as_$4($0) & as_$4($1)) : $0 + $1";
    case Opcode::kNeg: return "-$0";
    case Opcode::kAbs: return "fabs($0)";
    case Opcode::kFloor: return "floor($0)";
    case Opcode::kCeil: return "ceil($0)";
    case Opcode::kTrunc: return "trunc($0)";
    case Opcode::kRound: return "rint($0)";
    case Opcode::kCopySign: return "copysign($0, $1)";
    case Opcode::kFma:
    case Opcode::kMulAdd: return "fma($0, $1, $2)";
    default: return nullptr;
      // clang-format on
  }
}

const char* Pattern(Opcode opcode) {
  switch (opcode) {
      // clang-format off
    case Opcode::kAdd: return "($3)(($4)$0 + ($4)$1)";
    case Opcode::kSub: return "($3)(($4)$0 - ($4)$1)";
    case Opcode::kMul: return "($3)(($4)$0 * ($4)$1)";
    case Opcode::kMulAdd: return "($3)(($4)$0 * ($4)$1 + ($4)$2)";
    case Opcode::kDiv: return "$0 / $1";
    case Opcode::kRem: return "$0 % $1";
    case Opcode::kAnd: return "$0 & $1";
    case Opcode::kOr: return "$0 | $1";
    case Opcode::kXor: return "$0 ^ $1";
    case Opcode::kShl: return "($3)(($4)$0 << $1)";
    case Opcode::kShr: return "$0 >> $1";
    case Opcode::kMulHigh: return "mul_hi($0, $1)";
    case Opcode::kMin: return "$0 < $1 ? $0 : $1";
    case Opcode::kMax: return "$0 > $1 ? $0 : $1";
    case Opcode::kNeg: return "($3)-($4)$0";
    case Opcode::kAbs: return "($3)($0 < 0 ? -($4)$0 : ($4)$0)";
    case Opcode::kEq: return "$0 == $1";
    case Opcode::kNe: return "$0 != $1";
    case Opcode::kLt: return "$0 < $1";
    case Opcode::kLe: return "$0 <= $1";
    case Opcode::kSelect: return "$0 ? $1 : $2";
    case Opcode::kConvert:
    case Opcode::kSplat: return "($3)($0)";
    case Opcode::kBitcast: return "as_$3($0)";
    case Opcode::kThread: return "get_local_id(0)";
    case Opcode::kBlock: return "get_group_id(0)";
    case Opcode::kGet: return "$0";
    default: Unreachable("OpenCL C has no form for this loop IR");
      // clang-format on
  }
}

class Renderer {
 public:
  Renderer(const loop::Function& source, bool rounds_division)
      : source_(source),
        rounds_division_(rounds_division),
        record_(std::ssize(source.parameters.is_pointer) + 1) {}

  std::string Run() && {
    for (InstructionId id = 0; id < std::ssize(source_.instructions); ++id) Emit(id);
    devices::opencl::ParameterList parameters = {.is_pointer =
                                                     std::vector<bool>(LaunchHeader::kWords)};
    parameters.is_pointer[LaunchHeader::kScratch] = true;
    for (int call = 0; call < source_.parameters.calls; ++call) {
      parameters.is_pointer.push_back(false);
      std::ranges::copy(source_.parameters.is_pointer, std::back_inserter(parameters.is_pointer));
    }
    std::vector<std::string> buffers;
    for (size_t word = 0; word < parameters.is_pointer.size(); ++word) {
      if (parameters.is_pointer[word]) buffers.push_back(StrCat(", global char* buffer", word));
    }
    // Several calls index the struct by a variable, which may make each thread copy it.
    parameters.by_value =
        source_.parameters.calls == 1 &&
        parameters.is_pointer.size() + buffers.size() <= devices::opencl::kLeastParameters;
    return StrCat(parameters.ToComment(),
                  "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n#pragma OPENCL FP_CONTRACT OFF\n",
                  "typedef struct { long at[", parameters.is_pointer.size(), "]; } Words;\n",
                  "#define WORD(i) ", parameters.by_value ? "words.at[i]\n" : "words->at[i]\n",
                  absl::StrJoin(globals_, ""), "kernel __attribute__((reqd_work_group_size(",
                  devices::gpu::kThreadsPerBlock, ", 1, 1)))\nvoid ", devices::gpu::kKernelName,
                  parameters.by_value ? "(const Words words" : "(global const Words* words",
                  absl::StrJoin(buffers, ""), ") {\n", locals_, body_, "}\n");
  }

 private:
  const Instruction& At(InstructionId id) const { return source_.instructions[id]; }

  std::string Value(InstructionId id) const {
    if (id == kAbsent) return "";
    const Instruction& value = At(id);
    if (value.opcode != Opcode::kConstant) return StrCat("v", id);
    return FromBits(value.type.dtype, StrCat("0x", absl::Hex(value.immediate), "UL"));
  }

  static std::string FromBits(DType dtype, const std::string& word) {
    if (!IsFloat(dtype)) return StrCat("(", Name({dtype}), ")", word);
    return StrCat("as_", Name({dtype}), "((", Name({ir::UnsignedOfWidth(ByteWidth(dtype))}), ")",
                  word, ")");
  }

  void Line(const std::string& line) {
    StrAppend(&body_, std::string(2 * depth_, ' '), line, "\n");
  }

  int64_t WordOf(int64_t call, int64_t argument) const {
    return LaunchHeader::kWords + call * record_ + 1 + argument;
  }

  std::string Word(const Instruction& argument) const {
    const std::string call = Value(argument.operands[0]);
    return StrCat("WORD(", WordOf(0, argument.immediate),
                  call.empty() ? "" : StrCat(" + ", record_, " * ", call), ")");
  }

  std::string Buffer(const Instruction& pointer) const {
    std::string choice;
    for (int call = source_.parameters.calls - 1; call > 0; --call) {
      StrAppend(&choice, Value(pointer.operands[0]), " == ", call, " ? buffer",
                WordOf(call, pointer.immediate), " : ");
    }
    return StrCat("(", choice, "buffer", WordOf(0, pointer.immediate), ")");
  }

  // Accesses are may_alias, because a result may reuse the buffer of an operand of another type.
  std::string Element(const Instruction& access) {
    const Opcode memory = At(access.operands[0]).opcode;
    const char* const space = memory == Opcode::kShared  ? "local"
                              : memory == Opcode::kTable ? "constant"
                                                         : "global";
    globals_.insert(
        absl::Substitute("typedef $0 __attribute__((may_alias)) any_$0;\n", Name(access.type)));
    return absl::Substitute("*($0 any_$1*)(($0 $2*)$3 + $4)", space, Name(access.type),
                            Name({access.type.dtype}), Value(access.operands[0]),
                            Value(access.operands[1]));
  }

  std::string Expression(const Instruction& instruction) {
    const auto& [opcode, type, in, immediate] = instruction;
    if (opcode == Opcode::kBound) return StrCat("WORD(", immediate, ")");
    if (opcode == Opcode::kArgument) return FromBits(type.dtype, Word(instruction));
    if (opcode == Opcode::kLoad) return Element(instruction);
    if (opcode == Opcode::kExtract)
      return StrCat(Value(in[0]), ".s", absl::Hex(At(in[1]).immediate));
    if (opcode == Opcode::kIsAligned)
      return StrCat("((size_t)", Value(in[0]), " + ", Value(in[1]), ") % ", immediate, " == 0");
    const char* pattern = IsFloat(type.dtype)
                              ? FloatPattern(opcode, type.dtype == DType::kF32 && !rounds_division_)
                              : nullptr;
    if (pattern == nullptr) pattern = Pattern(opcode);
    return absl::Substitute(pattern, Value(in[0]), Value(in[1]), Value(in[2]), Name(type),
                            ByteWidth(type.dtype) == 8 ? "ulong" : "uint");
  }

  void Emit(InstructionId id) {
    const Instruction& instruction = At(id);
    const auto& [opcode, type, in, immediate] = instruction;
    const std::string name = Value(id);
    switch (opcode) {
      case Opcode::kConstant:
        return;
      case Opcode::kPointer:
        return Line(StrCat("global char* ", name, " = ", Buffer(instruction), " + ",
                           Word(instruction), ";"));
      case Opcode::kScratch:
        return Line(absl::Substitute("global char* $0 = buffer$1 + WORD($1) + $2;", name,
                                     +LaunchHeader::kScratch, Value(in[0])));
      case Opcode::kTable:
        globals_.insert(StrCat("constant ulong list", immediate, "[] = {",
                               absl::StrJoin(source_.lists[immediate], "UL, "), "UL};\n"));
        return Line(StrCat("constant ulong* ", name, " = list", immediate, ";"));
      case Opcode::kShared:
        return StrAppend(&locals_, "  local ", Name(type), " ", name, "[", immediate,
                         "] __attribute__((aligned(16)));\n");
      case Opcode::kBarrier:
        return Line("barrier(CLK_LOCAL_MEM_FENCE);");
      case Opcode::kInsert:
        return Line(absl::Substitute("$0 $1 = $2; $1.s$3 = $4;", Name(type), name, Value(in[0]),
                                     absl::Hex(At(in[1]).immediate), Value(in[2])));
      case Opcode::kStore:
        return Line(StrCat(Element(instruction), " = ", Value(in[2]), ";"));
      case Opcode::kVariable:
        return Line(StrCat(Name(type), " ", name, ";"));
      case Opcode::kSet:
        return Line(StrCat(Value(in[0]), " = ", Value(in[1]), ";"));
      case Opcode::kFor:
        return Open(absl::Substitute("for (long $0 = $1; $0 < $2; $0 += $3) {", name, Value(in[0]),
                                     Value(in[1]), immediate));
      case Opcode::kIf:
        return Open(StrCat("if (", Value(in[0]), ") {"));
      case Opcode::kElse:
        --depth_;
        return Open("} else {");
      case Opcode::kEnd:
        --depth_;
        return Line("}");
      default:
        return Line(StrCat(Name(type), " ", name, " = ", Expression(instruction), ";"));
    }
  }

  void Open(const std::string& line) {
    Line(line);
    ++depth_;
  }

  const loop::Function& source_;
  const bool rounds_division_;
  const int64_t record_;  // How many words each call has.
  std::set<std::string> globals_;
  std::string locals_, body_;
  size_t depth_ = 1;
};

}  // namespace

std::string Render(const loop::Function& function, bool rounds_division) {
  return Renderer(function, rounds_division).Run();
}

}  // namespace stitchjit::jit::opencl
