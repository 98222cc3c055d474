#include "devices/cpu/objects.h"

#include <elf.h>
#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <cmath>
#include <cstring>
#include <optional>
#include <system_error>
#include <vector>

#include "ir/error.h"
#include "ir/scalar.h"

namespace stitchjit::devices::cpu {
namespace {

constexpr int64_t kPage = 4096;

// A half is returned in the low bits of a float's register.
float DoubleToHalf(double x) {
  return std::bit_cast<float>(
      static_cast<uint32_t>(ir::Scalar::FromDouble(ir::DType::kF16, x).bits));
}

template <typename... Reason>
[[noreturn]] void Reject(const Reason&... reason) {
  Fail(ErrorCode::kInternal, "cannot load a kernel: ", reason...);
}

std::string_view Part(std::string_view bytes, uint64_t offset, uint64_t size) {
  if (offset > bytes.size() || size > bytes.size() - offset) Reject("its object file is cut short");
  return bytes.substr(offset, size);
}

template <typename T>
T Item(std::string_view bytes, uint64_t offset) {
  T item;
  std::memcpy(&item, Part(bytes, offset, sizeof item).data(), sizeof item);
  return item;
}

// The bits of a 32-bit word that a relocation sets.
struct Patch {
  uint32_t mask;
  int64_t bits;
};

std::optional<Patch> PatchForX86(uint32_t type, int64_t target, int64_t place) {
  if (type != R_X86_64_PC32 && type != R_X86_64_PLT32) return std::nullopt;
  return Patch{~0U, target - place};
}

std::optional<Patch> PatchForArm(uint32_t type, int64_t target, int64_t place) {
  const auto in_page = [&](int scale) {
    return Patch{0xFFFU << 10, target % kPage >> scale << 10};
  };
  const int64_t pages = target / kPage - place / kPage;
  switch (type) {
    case R_AARCH64_PREL32:
      return Patch{~0U, target - place};
    case R_AARCH64_CALL26:
    case R_AARCH64_JUMP26:
      return Patch{(1U << 26) - 1, (target - place) >> 2};
    case R_AARCH64_ADR_PREL_PG_HI21:
      return Patch{0x60FFFFE0, (pages & 3) << 29 | (pages >> 2 & 0x7FFFF) << 5};
    case R_AARCH64_ADD_ABS_LO12_NC:
    case R_AARCH64_LDST8_ABS_LO12_NC:
      return in_page(0);
    case R_AARCH64_LDST16_ABS_LO12_NC:
      return in_page(1);
    case R_AARCH64_LDST32_ABS_LO12_NC:
      return in_page(2);
    case R_AARCH64_LDST64_ABS_LO12_NC:
      return in_page(3);
    case R_AARCH64_LDST128_ABS_LO12_NC:
      return in_page(4);
    default:
      return std::nullopt;
  }
}

class ObjectLinker {
 public:
  explicit ObjectLinker(std::string_view object)
      : object_(object), header_(Item<Elf64_Ehdr>(object, 0)) {
    if (!object.starts_with(ELFMAG) || (!is_arm() && header_.e_machine != EM_X86_64))
      Reject("it is no object file for a processor that we know");
    for (size_t i = 0; i < header_.e_shnum; ++i)
      sections_.push_back(Item<Elf64_Shdr>(object, header_.e_shoff + i * sizeof(Elf64_Shdr)));
  }

  LinkedCode Run() && {
    for (const Elf64_Shdr& section : sections_) starts_.push_back(Place(section));
    for (const Elf64_Shdr& section : sections_) {
      if (section.sh_type == SHT_SYMTAB) ResolveSymbols(section);
    }
    if (!entry_) Reject("it defines no function");
    for (const Elf64_Shdr& section : sections_) {
      if (section.sh_type == SHT_RELA && starts_.at(section.sh_info)) Relocate(section);
    }
    return {std::move(image_), static_cast<size_t>(*entry_)};
  }

 private:
  using Offset = std::optional<int64_t>;  // In the image.

  bool is_arm() const { return header_.e_machine == EM_AARCH64; }

  std::string_view BytesOf(const Elf64_Shdr& section) const {
    return Part(object_, section.sh_offset, section.sh_size);
  }

  std::string_view Name(size_t table, size_t offset) const {
    const std::string_view rest = BytesOf(sections_.at(table)).substr(offset);
    return rest.substr(0, rest.find('\0'));
  }

  int64_t Append(std::string_view bytes, uint64_t alignment) {
    image_.append(-image_.size() % std::bit_ceil(std::min<uint64_t>(alignment, kPage)), '\0');
    image_ += bytes;
    return std::ssize(image_) - std::ssize(bytes);
  }

  // Adds a section to the image. Unwind tables are left out, as nothing unwinds through a kernel.
  Offset Place(const Elf64_Shdr& section) {
    const std::string_view name = Name(header_.e_shstrndx, section.sh_name);
    if ((section.sh_flags & SHF_ALLOC) == 0 || name == ".eh_frame") return std::nullopt;
    if ((section.sh_flags & SHF_WRITE) != 0) Reject("it has writable data");
    return Append(BytesOf(section), section.sh_addralign);
  }

  // A fallback may be beyond the reach of a call instruction, so calls go to a stub that jumps to
  // it.
  int64_t AddStub(std::string_view name) {
    const auto fallbacks = Fallbacks();
    const auto* const found = std::ranges::find(fallbacks, name, &Fallback::name);
    if (found == fallbacks.end()) Reject("it calls ", std::string(name));
    constexpr uint64_t kX86Jump = 0xCCCC'00000002'25FF;  // jmp *2(%rip)
    constexpr uint64_t kArmJump = 0xD61F0200'58000050;   // ldr x16, .+8; br x16
    const uint64_t stub[] = {is_arm() ? kArmJump : kX86Jump,
                             reinterpret_cast<uintptr_t>(found->function)};
    return Append({reinterpret_cast<const char*>(stub), sizeof stub}, sizeof stub);
  }

  void ResolveSymbols(const Elf64_Shdr& table) {
    for (size_t at = 0; at < table.sh_size; at += sizeof(Elf64_Sym)) {
      const auto symbol = Item<Elf64_Sym>(BytesOf(table), at);
      Offset& address = symbols_.emplace_back();
      if (symbol.st_shndx == SHN_UNDEF) {
        if (symbol.st_name != 0) address = AddStub(Name(table.sh_link, symbol.st_name));
      } else if (const Offset start =
                     symbol.st_shndx < starts_.size() ? starts_[symbol.st_shndx] : std::nullopt) {
        address = *start + symbol.st_value;
        if (symbol.st_info == ELF64_ST_INFO(STB_GLOBAL, STT_FUNC)) entry_ = address;
      }
    }
  }

  void Relocate(const Elf64_Shdr& table) {
    for (size_t at = 0; at < table.sh_size; at += sizeof(Elf64_Rela)) {
      const auto [offset, info, addend] = Item<Elf64_Rela>(BytesOf(table), at);
      const int64_t place = starts_[table.sh_info].value() + static_cast<int64_t>(offset);
      const int64_t target = symbols_.at(ELF64_R_SYM(info)).value() + addend;
      const auto patch = (is_arm() ? PatchForArm : PatchForX86)(ELF64_R_TYPE(info), target, place);
      if (!patch) Reject("it has a relocation of type ", ELF64_R_TYPE(info));
      const uint32_t word = (Item<uint32_t>(image_, place) & ~patch->mask) |
                            (static_cast<uint32_t>(patch->bits) & patch->mask);
      std::memcpy(&image_[place], &word, sizeof word);
    }
  }

  std::string_view object_;
  Elf64_Ehdr header_;
  std::vector<Elf64_Shdr> sections_;
  std::vector<Offset> starts_, symbols_;
  Offset entry_;
  std::string image_;
};

}  // namespace

absl::Span<const Fallback> Fallbacks() {
  using Unary = double(double);
  const auto entry = [](const char* name, auto* function) {
    return Fallback{name, reinterpret_cast<const void*>(function)};
  };
  static const Fallback all[] = {
      entry("fma", static_cast<double (*)(double, double, double)>(fma)),
      entry("floor", static_cast<Unary*>(floor)),
      entry("ceil", static_cast<Unary*>(ceil)),
      entry("trunc", static_cast<Unary*>(trunc)),
      entry("nearbyint", static_cast<Unary*>(nearbyint)),
      entry("__truncdfhf2", DoubleToHalf),
      entry("fmaf", fmaf),
      entry("floorf", floorf),
      entry("ceilf", ceilf),
      entry("truncf", truncf),
      entry("nearbyintf", nearbyintf),
  };
  return all;
}

LinkedCode Link(std::string_view object) { return ObjectLinker(object).Run(); }

std::shared_ptr<void> Load(const LinkedCode& image) {
  const size_t size = image.bytes.size();
  void* const pages =
      mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) throw std::bad_alloc();
  const std::shared_ptr<char> code(static_cast<char*>(pages),
                                   [size](char* start) { munmap(start, size); });
  std::memcpy(pages, image.bytes.data(), size);
  if (mprotect(pages, size, PROT_READ | PROT_EXEC) != 0)
    Reject("memory cannot be made executable: ", std::generic_category().message(errno));
  __builtin___clear_cache(code.get(), code.get() + size);
  return {code, code.get() + image.entry};
}

}  // namespace stitchjit::devices::cpu
