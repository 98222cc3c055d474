// A private copy of a file. A mapping of the file itself would show what is later written into it,
// and would raise SIGBUS once it was truncated.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "formats/files.h"

namespace stitchjit::formats {

struct Snapshot {
  // Copies a file that is not empty, and shows `inspect` each piece in turn. A large copy is a file
  // with no name, beside the original or else in `spare_folder`, so that only the pages in use are
  // resident. Any other copy is in memory.
  static Snapshot Take(const InputFile& file, const std::string& spare_folder,
                       absl::FunctionRef<void(std::string_view)> inspect);

  std::shared_ptr<const char> bytes;
  bool is_mapped_file = false;
};

}  // namespace stitchjit::formats
