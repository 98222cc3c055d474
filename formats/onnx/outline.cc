#include "formats/onnx/outline.h"

#include <algorithm>
#include <protozero/pbf_reader.hpp>

namespace stitchjit::formats::onnx {
namespace {

enum class Kind : uint8_t { kModel, kGraph, kNode, kAttribute, kTensor, kRawData, kOther };

// What a field of a message holds, for those that lead to the main graph's raw data.
Kind KindOfField(Kind message, uint32_t tag) {
  if (message == Kind::kModel && tag == 7) return Kind::kGraph;
  if (message == Kind::kGraph && tag == 1) return Kind::kNode;
  if (message == Kind::kNode && tag == 5) return Kind::kAttribute;
  if ((message == Kind::kGraph || message == Kind::kAttribute) && tag == 5) return Kind::kTensor;
  return message == Kind::kTensor && tag == 9 ? Kind::kRawData : Kind::kOther;
}

class OutlineReader {
 public:
  OutlineReader(const InputFile& file, char* bytes) : file_(file), bytes_(bytes) {}

  void Walk(Kind message, int64_t begin, int64_t end) {
    constexpr int64_t kMaxKeyAndLengthBytes = 2 * protozero::max_varint_length;
    protozero::pbf_reader reader(bytes_ + begin, end - begin);
    try {
      for (;;) {
        ReadUpTo(reader.data().data() - bytes_ + kMaxKeyAndLengthBytes);
        if (!reader.next()) return;
        if (reader.wire_type() != protozero::pbf_wire_type::length_delimited) {
          reader.skip();
          continue;
        }
        const Kind kind = KindOfField(message, reader.tag());
        const protozero::data_view field = reader.get_view();
        if (std::ssize(field) < kLeastOmittedBytes || kind == Kind::kOther) continue;
        const int64_t start = field.data() - bytes_;
        if (kind == Kind::kRawData) {
          done_ = std::max(done_, start + std::ssize(field));
        } else {
          Walk(kind, start, start + std::ssize(field));
        }
      }
    } catch (const protozero::exception&) {
      return;  // The parser stops at the same place, and says why.
    }
  }

 private:
  void ReadUpTo(int64_t end) {
    constexpr int64_t kReadAhead = 4096;
    if (std::min(end, file_.size()) <= done_) return;
    end = std::min(end + kReadAhead, file_.size());
    file_.Read(done_, bytes_ + done_, end - done_);
    done_ = end;
  }

  const InputFile& file_;
  char* bytes_;
  int64_t done_ = 0;  // All before this has been read or left out.
};

}  // namespace

std::shared_ptr<const char> ReadOutline(const InputFile& file) {
  const std::shared_ptr<char> bytes = ReserveZeros(file.size());
  OutlineReader(file, bytes.get()).Walk(Kind::kModel, 0, file.size());
  return bytes;
}

}  // namespace stitchjit::formats::onnx
