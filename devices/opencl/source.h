// The image of an OpenCL kernel is its source. The kernel takes the words of gpu/protocol.h, and
// then a buffer for each word that is a pointer. The word itself is the offset in that buffer. A
// comment on the source's first line says which words are pointers.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace stitchjit::devices::opencl {

// Every device takes this many parameters of 8 bytes.
inline constexpr size_t kLeastParameters = 128;

struct ParameterList {
  std::vector<bool> is_pointer;  // By word.
  bool by_value = false;         // The words are passed as a struct, and not in a buffer.

  std::string ToComment() const {
    std::string line = by_value ? "// value " : "// table ";
    for (const bool pointer : is_pointer) line += pointer ? 'p' : 'n';
    return line + '\n';
  }

  static ParameterList OfSource(std::string_view source) {
    const std::string_view line = source.substr(0, source.find('\n'));
    ParameterList parameters{{}, line.starts_with("// value")};
    for (const char word : line.substr(line.rfind(' ') + 1))
      parameters.is_pointer.push_back(word == 'p');
    return parameters;
  }
};

}  // namespace stitchjit::devices::opencl
