// The section of an export that has plans and kernels. Any release can list the targets, but only a
// library built from the same sources can use their contents.
#pragma once

#include <deque>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/types/span.h"
#include "devices/device.h"
#include "ir/hash_tables.h"

namespace stitchjit::formats {

using Signature = std::vector<uint64_t>;

// A hash of the sources on which signatures, plans and the calling of kernels depend.
extern const char kSourceDigest[];

struct CompiledSection {
  struct Target {
    std::string name;
    int64_t plan_count = 0, kernel_count = 0;
    std::string_view contents;
  };

  static CompiledSection Decode(std::string_view bytes);
  std::string Encode() const;

  std::string release;  // Of the writer, as "0.1.0".
  std::string source_digest;
  std::vector<Target> targets;
};

// One target's plans, as the writer collects them.
struct PlanSet {
  struct Entry {
    Signature signature;
    std::vector<std::shared_ptr<const devices::Plan>> plans;  // In the order to try them.
  };

  // The kernels that the plans use, without duplicates.
  std::vector<devices::Executable*> Kernels() const;
  // The kernels must have been loaded by an ExportBackend, so that each entry points to an image.
  std::string Encode() const;

  std::deque<Entry> entries;
};

// One target's plans in a mapped file. Each plan and kernel is decoded when it is first needed.
// Use it under the context's lock.
class StoredPlans {
 public:
  // `mapping` keeps the contents alive.
  StoredPlans(std::string_view contents, const std::shared_ptr<const void>& mapping,
              const devices::Device& device);

  // The plan that admits the slots in `registers`, or null.
  std::shared_ptr<const devices::Plan> Find(absl::Span<const uint64_t> signature,
                                            devices::Registers& registers);

  // A plan is stored in two parts, because most plans that are tried fail their guards. For those,
  // only the admission is decoded.
  struct Record {
    std::string_view admission, work;
    size_t graph = 0;
    std::shared_ptr<devices::Plan> plan = nullptr;
    bool is_whole = false;
  };
  struct Entry {
    Signature signature;
    std::vector<Record> records;
  };

 private:
  void Complete(Record& record) const;

  std::shared_ptr<const void> mapping_;
  int workers_;
  std::vector<std::shared_ptr<devices::Executable>> kernels_;
  std::vector<std::string_view> graphs_;
  std::vector<Entry> entries_;
  HashMap<absl::Span<const uint64_t>, Entry*> by_signature_;
};

}  // namespace stitchjit::formats
